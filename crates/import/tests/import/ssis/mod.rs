mod files;
mod flows;
mod reshaping;
mod tasks;
mod xml;

use crate::{imported, rows};

macro_rules! file {
    ($name:literal) => {
        ($name, include_str!(concat!("../../projects/ssis/", $name)))
    };
}

const SHOP: [(&str, &str); 5] = [
    file!("Load orders.dtsx"),
    file!("Shop.conmgr"),
    file!("Project.params"),
    file!("orders.csv"),
    file!("shop.sql"),
];

#[test]
fn a_project_runs_on_its_own_files() {
    let shop = imported(&SHOP);
    assert_eq!(
        rows(&shop, "Add total"),
        "OrderID,Code,Units,Product,Price,Total\n\
         1,LAMP,2,Desk lamp,24.50,58.80\n2,RUG,1,Wool rug,80.00,96.00\n4,LAMP,0,Desk lamp,24.50,0.00\n"
    );
    assert_eq!(
        rows(&shop, "Find product:no_match"),
        "OrderID,Code,Units\n3,rug,5\n"
    );
}

#[test]
fn the_authors_words_stay_and_their_secrets_do_not() {
    let text = imported(&SHOP).pipeline.to_string();
    for kept in [
        "Units * Price * (1 + @[$Project::TaxRate])",
        "Runs every night",
        "[databases.Shop]",
    ] {
        assert!(text.contains(kept), "{kept} is not in {text}");
    }
    for private in ["Desk lamp", "akim", "db7", "loader", "C:", "example.com"] {
        assert!(!text.contains(private), "{private} is in {text}");
    }
}
