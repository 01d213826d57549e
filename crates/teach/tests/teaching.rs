use rowplay_model::{Pipeline, link};
use rowplay_teach::{Gallery, GalleryEntry, HandIn, Level};

fn link_of(name: &str) -> String {
    let text = format!("title = 'Sums'\n[attempt]\nname = '{name}'\nexercise = ''\n");
    link::encode("https://school.example/", &Pipeline::parse(&text).unwrap()).unwrap()
}

#[test]
fn links_are_found_in_any_text() {
    let [ada, bo, cy, di, ed] = ["Ada", "Bo", "Cy", "Di", "Ed"].map(link_of);
    let text = format!(
        "Here é #view #v1 it is: {ada}.\nAgain <{ada}&step=Sort>\n> {}\r\n> {}\nThanks\n\
         Cy Young: {}\nsorry\n[mine]({di}), https://filter.example/?url={}&x=1 #v9.abc",
        &bo[..50],
        &bo[50..],
        &cy[..60],
        ed.replace('#', "%23"),
    );
    let found = HandIn::find_all(&text);
    let names: Vec<_> = found.iter().map(HandIn::name).collect();
    let want = [Some("Ada"), Some("Bo"), None, Some("Di"), Some("Ed"), None];
    assert_eq!(names, want);
    assert_eq!((found[2].line, &*found[2].lead), (6, "Cy Young"));
    let message = |n: usize| &found[n].attempt.as_ref().unwrap_err().message;
    assert!(message(2).contains("damaged") && message(5).contains("newer"));
    assert_eq!(found[0].answers().unwrap(), "Sums");
}

const PLAN: &str =
    "[[tracks]]\ntitle = 'Course'\nunits = [{ title = 'One', files = ['c', 'a', 'd'] }]";

fn arranged(plan: &str) -> Result<Gallery, String> {
    let text = "title = 'A \"B\"'\n[exercise]\ntopic = 'Joins'\nlevel = 'advanced'";
    let entry = |path| GalleryEntry::of(path, &Pipeline::parse(text).unwrap());
    Gallery::arrange(plan, ["a", "b", "c", "d"].map(entry).into()).map_err(|it| it.message.clone())
}

#[test]
fn the_gallerys_index_says_what_the_files_say_in_the_order_of_the_plan() {
    let gallery = arranged(PLAN).unwrap();
    let entries = Vec::from_iter(gallery.tracks.iter().flat_map(|it| it.entries()));
    assert!(entries[0].is_exercise() && entries[0].about.level == Level::Advanced);
    assert!(entries.iter().map(|it| &it.path).eq(["c", "a", "d", "b"]));
    assert_eq!(gallery.tracks[1].units[0].title, "Joins");
    let index = gallery.write_index().unwrap();
    assert_eq!(Gallery::read_index(&index).unwrap(), gallery);
    let twice = arranged(&PLAN.replace("'d'", "'c'"));
    assert_eq!(twice.unwrap_err(), "c is missing, or is listed twice");
}

#[test]
fn what_was_skipped_comes_up_again_at_the_end() {
    let track = &arranged(PLAN).unwrap().tracks[0];
    let next = |in_hand: &str, done: &str| {
        let in_hand = track.entries().find(|it| it.path == in_hand);
        let next = track.next(in_hand, &|it| done.contains(&it.path));
        next.map_or("", |it| &it.path)
    };
    assert_eq!(
        [next("", ""), next("", "a"), next("", "ad")],
        ["c", "d", "c"]
    );
    assert_eq!(
        [next("c", "a"), next("d", ""), next("a", "acd")],
        ["c", "d", ""]
    );
}
