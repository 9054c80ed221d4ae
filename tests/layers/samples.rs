//! Each rule is shown a small crate that breaks it.

use crate::graph::Crate;
use crate::rules::{cycles, mentions, out_of_order, reaches_into};

fn sample(files: &[(&str, &str)]) -> Crate {
    Crate::parse(&|wanted| files.iter().find(|(name, _)| *name == wanted).map(|(_, text)| (*text).to_owned()))
}

/// `high` uses `low`, whose code is given.
fn with_low(code: &str) -> Crate {
    let root = "mod low; mod high; pub use high::High as Exported;";
    sample(&[("lib.rs", root), ("low.rs", code), ("high/mod.rs", "use crate::low; pub struct High;")])
}

#[test]
fn a_use_of_a_later_layer_is_found_however_it_is_written() {
    for code in [
        "use crate::high::High;",
        "use super::{high::{self as other}};",
        "use crate::Exported;",
        "use crate::high::*;",
        "use crate::*; fn f(_: Exported) {}",
        "use crate as root; fn f(_: Vec<root::high::High>) {}",
        "fn f() { use crate::high; }",
        "fn f() { vec![(1, crate::high::High)]; }",
        "macro_rules! m { () => { $crate::high::High } }",
        "#[cfg(target_arch = \"wasm32\")] mod inner { use super::super::high::DeclaredByMacro; }",
    ] {
        let broken = with_low(code);
        assert_eq!(cycles(&broken).len(), 1, "{code}");
        assert!(!out_of_order(&broken, &["low", "high"]).is_empty(), "{code}");
    }
}

#[test]
fn comments_tests_and_other_crates_are_no_use_of_a_layer() {
    let code =
        "/// See [`crate::high`].\n fn f(high: other::high::High) { high; } #[cfg(test)] mod t { use crate::high; }";
    assert!(cycles(&with_low(code)).is_empty());
    assert!(out_of_order(&with_low(code), &["low", "high"]).is_empty());
}

#[test]
fn a_cycle_of_three_in_a_folder_is_found_through_its_reexports() {
    let broken = sample(&[
        ("lib.rs", "mod folder;"),
        ("folder.rs", "mod a; mod b; mod c; use self::a::A;"),
        ("folder/a.rs", "pub struct A(super::b::B);"),
        ("folder/b.rs", "pub struct B(super::c::C);"),
        ("folder/c.rs", "pub struct C(Box<super::A>);"),
    ]);
    let expected = "A cycle: folder::a uses super::b::B; folder::b uses super::c::C; folder::c uses super::A.";
    assert_eq!(cycles(&broken), [expected]);
}

#[test]
fn the_order_must_name_exactly_the_modules() {
    let expected = ["high has no place in the order.", "gone is in the order, but is no module."];
    assert_eq!(out_of_order(&with_low(""), &["low", "gone"]), expected);
}

#[test]
fn a_use_of_a_particular_tool_is_found() {
    let broken = sample(&[
        ("lib.rs", "mod mcp; mod tools;"),
        ("mcp.rs", "use crate::tools::{Tool, market};"),
        ("tools.rs", "mod generic { pub struct Tool; } pub mod market {} pub use generic::Tool;"),
    ]);
    assert_eq!(reaches_into(&broken, &["mcp"], "tools", &["tools::generic"]), ["mcp uses crate::tools::market"]);
}

#[test]
fn a_tool_named_in_a_protocol_is_found() {
    let broken = with_low(r#"fn f() { call("/api/get_a"); json!({ "name": "get_b" }); }"#);
    let tools = ["get_a", "get_b", "get_c"].map(str::to_owned);
    assert_eq!(mentions(&broken, &["low"], &tools), ["low names get_a.", "low names get_b."]);
    assert!(mentions(&broken, &["high"], &tools).is_empty());
}
