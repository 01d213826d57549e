use rowplay_model::Dialect;

use super::*;

#[test]
fn nothing_private_is_left() {
    let mut draft = Draft::new("Load", Dialect::Ssis);
    draft.secret("CORP\\akim");
    draft.secret("hunter");
    draft.variable("Folder", "C:\\Users\\akim");
    draft.variable("File", "/home/akim/in/sales.csv");
    draft.variable("Inbox", "D:\\files of akim");
    draft.variable("Lock", "log.C:\\Users\\akim\\a.lock");
    draft.secret("DESK07");
    let subject = Setting::map([("value", "\"Mail from DESK07\"".into())]);
    draft
        .task("Mail", "log", "")
        .set("values", Setting::list([subject]));
    draft.variable("SmtpServer", "relay7");
    draft
        .notes
        .push("By CORP\\akim, see http://wiki7/x or akim@corp7.com".into());
    let script =
        r#"Open("hunter", "Data Source=db7;User ID=akim;Pwd=x7"); Copy(@"\\nas7\share\a.txt");"#;
    draft
        .task("Script", "placeholder", "")
        .set("source", script);
    draft
        .task("Login", "sql", "")
        .set("sql", "CREATE USER etl IDENTIFIED BY x7");
    remove(&mut draft);
    let text = draft.pipeline().unwrap().to_string();
    for private in ["akim", "hunter", "7"] {
        assert!(!text.contains(private), "{private} is in {text}");
    }
    assert!(
        text.contains("\"sales.csv\"") && text.contains("a.txt"),
        "{text}"
    );
}

#[test]
fn code_keeps_its_meaning() {
    let same = [
        r#"REG_MATCH(A, '\\bword\\b')"#,
        "SELECT host FROM t WHERE user = 'a@b.com'",
    ];
    assert_eq!(clean_code(same[0]), same[0]);
    assert_eq!(clean_code(same[1]), same[1]);
    assert_eq!(
        clean_code(r#""D:\\My Data\\in\\" + @[User::name]"#),
        r#""" + @[User::name]"#
    );
}

/// What is left of a placeholder's source, in a draft with the secret `falcon` and the column `Status`.
fn source(text: &str) -> String {
    let mut draft = Draft::new("", Dialect::Ssis);
    draft.secret("falcon");
    draft
        .step("In", "file_input", [""; 0])
        .set("names", Setting::list(["Status"]));
    draft.task("Script", "placeholder", "").set("source", text);
    remove(&mut draft);
    draft.tasks[0].text("source").into()
}

#[test]
fn a_secret_that_is_a_plain_word_does_not_stay_in_a_source() {
    for text in [
        r#"var ftp = new Client("walrus"); ftp.Login("walrus", "walrus");"#,
        r#"string p = "walrus";"#,
        r#"Dim ftpPassword As String = "walrus on ice""#,
        r#"if (typedPwd == "walrus") Open();"#,
        r#"cs = "Server=" + host + ";Database=Shop;Uid=walrus;Pwd=walrus";"#,
        r#"{"api_key": "walrus", "smtpHost": "walrus"}"#,
        "SELECT * FROM OPENROWSET('MSDASQL', 'walrus';'walrus';'walrus', 'SELECT 1')",
        "sqlcmd -S walrus -U walrus -P walrus",
        "curl --password walrus",
        r#"return "walrus";"#,
        "name = X-Auth-Token\nvalue = walrus",
        "Send to ftp.walrus.com",
        "// Ask FALCON first",
    ] {
        let left = source(text).to_lowercase();
        assert!(
            !left.contains("walrus") && !left.contains("falcon"),
            "{left}"
        );
    }
}

#[test]
fn a_source_keeps_what_it_takes_to_understand_it() {
    for text in [
        r#"if (Row.Kind == "Retail") Row.Status = "Active";"#,
        r#"var name = Dts.Variables["User::Name"].Value + DateTime.Now.ToString("yyyyMMdd") + ".csv";"#,
        r#"MessageBox.Show("No rows today"); using System.Net; import java.net.URL;"#,
        "SELECT a FROM t WHERE kind = 'Retail' AND b IN ('north', 'south') FOR XML AUTO",
        "method = GET\nname = falconry",
        "Would send mail: Done",
        r#"Out.Server = name; // See the "Help" region"#,
        "name = email\ntype = String",
    ] {
        assert_eq!(source(text), text);
    }
}

#[test]
fn names_are_private_in_any_spelling() {
    let private = "$$DB_PWD dbpassword User::SmtpHost ServerName ftp.pass Host_Prod httplogin apiKey2 UserID $PMSuccessEmailUser";
    for name in private.split(' ') {
        assert!(is_private(name), "{name}");
    }
    for name in "User::Folder bypass USER_TABLE secretary tokenizer $$PASS_MARK".split(' ') {
        assert!(!is_private(name), "{name}");
    }
}

#[test]
fn constants_lose_their_secrets_and_private_rows_leave_the_pipeline() {
    let mut draft = Draft::new("", Dialect::Pdi);
    let item =
        |name: &str, value: &str| Setting::map([("name", name.into()), ("value", value.into())]);
    let constants = [
        item("token", "walrus"),
        item("url", "https://walrus/a"),
        item("host_country", "Peru"),
    ];
    draft
        .step("Login", "generate_rows", [""; 0])
        .set("constants", Setting::list(constants));
    draft
        .step("More", "expression", ["Login"])
        .set("ports", Setting::list([item("db_password", "\"walrus\"")]));
    draft.task("Link", "sql", "").set(
        "sql",
        "EXEC link @pwd = N'walrus', @to = 'Server=walrus;Db=a'",
    );
    let files = [
        ("a.csv", "user,password\nann,walrus\n"),
        ("b.csv", "to\nann@walrus.org\n"),
        ("c.csv", "town\nOslo\n"),
    ];
    draft.files = files.map(|(name, rows)| (name.into(), rows.into())).into();
    let beside = remove(&mut draft);
    let text = draft.pipeline().unwrap().to_string();
    assert!(
        !text.contains("walrus") && text.contains("Peru") && text.contains("Oslo"),
        "{text}"
    );
    assert_eq!(text.matches("is now [removed]").count(), 3, "{text}");
    assert_eq!(beside.len(), 2);
    assert_eq!(beside["a.csv"], files[0].1.as_bytes());
}

#[test]
fn a_note_loses_the_password_that_it_tells() {
    let note = |text: &str| {
        let mut draft = Draft::new("", Dialect::Ssis);
        draft.notes.push(text.into());
        remove(&mut draft);
        draft.notes.concat()
    };
    for text in [
        "The password is walrus.",
        "The password for the test server is now walrus",
        "Log in with username 'walrus' and password walrus7",
    ] {
        assert!(!note(text).contains("walrus"), "{}", note(text));
    }
    let same = "Skip a user whose password is empty, or whose password expired";
    assert_eq!(note(same), same);
}
