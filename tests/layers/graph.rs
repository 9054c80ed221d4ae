//! Which module uses which, read from a crate's source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};

/// A path from the crate's root, such as `["tools", "market"]`. The root's own is empty.
pub type ModulePath = Vec<String>;

/// Imports that lead to one another for longer than this are taken to lead outside the crate.
const MOST_REEXPORTS: usize = 16;

/// What one module's code says, with paths as they are written.
#[derive(Debug, Default)]
pub struct Module {
    /// The names of the types, functions and constants that it declares.
    items: BTreeSet<String>,
    /// Each imported name, with the path that it stands for.
    imports: BTreeMap<String, Vec<String>>,
    glob_imports: Vec<Vec<String>>,
    paths: BTreeSet<Vec<String>>,
    pub strings: BTreeSet<String>,
}

#[derive(Debug, Default)]
pub struct Crate {
    pub modules: BTreeMap<ModulePath, Module>,
}

/// One module's use of something that another declares.
#[derive(Debug)]
pub struct Use {
    pub user: ModulePath,
    pub used: ModulePath,
    /// As it is written.
    pub path: String,
}

impl Crate {
    /// Reads the library whose `lib.rs` is in `folder`: the code for every target, but not its tests.
    pub fn read(folder: &Path) -> Self {
        Self::parse(&|file| fs::read_to_string(folder.join(file)).ok())
    }

    /// As [`Self::read`], from a function that gives each file's text.
    pub fn parse(source: &dyn Fn(&str) -> Option<String>) -> Self {
        let mut parsed = Self::default();
        parsed.add(Vec::new(), &parse_file(source, &["lib.rs".to_owned()]), source);
        parsed
    }

    fn add(&mut self, path: ModulePath, items: &[syn::Item], source: &dyn Fn(&str) -> Option<String>) {
        let mut module = Module::default();
        for item in items {
            match item {
                syn::Item::Mod(child) if child.attrs.iter().any(is_for_tests) => {}
                syn::Item::Mod(child) => {
                    let child_path = [path.clone(), vec![child.ident.to_string()]].concat();
                    let stem = child_path.join("/");
                    match &child.content {
                        Some((_, items)) => self.add(child_path, items, source),
                        None => {
                            let items = parse_file(source, &[format!("{stem}.rs"), format!("{stem}/mod.rs")]);
                            self.add(child_path, &items, source);
                        }
                    }
                }
                _ => {
                    module.items.extend(declared_name(item).map(ToString::to_string));
                    module.visit_item(item);
                }
            }
        }
        self.modules.insert(path, module);
    }

    /// Every use of one module by another. A re-exported name counts for the module that declares it.
    pub fn uses(&self) -> Vec<Use> {
        let mut uses = Vec::new();
        for (user, module) in &self.modules {
            for path in &module.paths {
                if let Some(used) = self.resolve(user, path, MOST_REEXPORTS).filter(|used| used != user) {
                    uses.push(Use { user: user.clone(), used, path: path.join("::") });
                }
            }
        }
        uses
    }

    /// The module that declares what `path` names in `scope`, or nothing if that is outside the crate or a local.
    fn resolve(&self, scope: &[String], path: &[String], reexports_left: usize) -> Option<ModulePath> {
        let Some((name, rest)) = path.split_first() else { return Some(scope.to_vec()) };
        let module = self.modules.get(scope)?;
        let child = [scope, std::slice::from_ref(name)].concat();
        // A name that no visible item has, such as one that a macro declares, counts for the module that was named.
        let descend = |into: &[String]| self.resolve(into, rest, reexports_left).or_else(|| Some(into.to_vec()));
        let follow = |path: Vec<String>| self.resolve(scope, &path, reexports_left.checked_sub(1)?);
        match name.as_str() {
            "crate" => descend(&[]),
            "self" => descend(scope),
            "super" => descend(scope.split_last()?.1),
            _ if self.modules.contains_key(&child) => descend(&child),
            _ if module.items.contains(name) => Some(scope.to_vec()),
            _ => match module.imports.get(name) {
                Some(import) => follow([import, rest].concat()),
                None => module.glob_imports.iter().find_map(|glob| {
                    let reexports_left = reexports_left.checked_sub(1)? / 2;
                    self.resolve(&self.resolve(scope, glob, reexports_left)?, path, reexports_left)
                }),
            },
        }
    }
}

fn parse_file(source: &dyn Fn(&str) -> Option<String>, candidates: &[String]) -> Vec<syn::Item> {
    let text =
        candidates.iter().find_map(|file| source(file)).unwrap_or_else(|| panic!("none of {candidates:?} exists"));
    syn::parse_file(&text).unwrap_or_else(|error| panic!("{candidates:?}: {error}")).items
}

fn is_for_tests(attribute: &syn::Attribute) -> bool {
    attribute.path().is_ident("cfg") && attribute.parse_args::<syn::Ident>().is_ok_and(|condition| condition == "test")
}

fn declared_name(item: &syn::Item) -> Option<&syn::Ident> {
    match item {
        syn::Item::Const(item) => Some(&item.ident),
        syn::Item::Enum(item) => Some(&item.ident),
        syn::Item::Fn(item) => Some(&item.sig.ident),
        syn::Item::Macro(item) => item.ident.as_ref(),
        syn::Item::Static(item) => Some(&item.ident),
        syn::Item::Struct(item) => Some(&item.ident),
        syn::Item::Trait(item) => Some(&item.ident),
        syn::Item::Type(item) => Some(&item.ident),
        _ => None,
    }
}

impl Module {
    fn add_import(&mut self, mut path: Vec<String>, tree: &syn::UseTree) {
        let (name, alias) = match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_import(path, &step.tree);
            }
            syn::UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_import(path.clone(), tree));
            }
            syn::UseTree::Glob(_) => {
                self.paths.insert(path.clone());
                return self.glob_imports.push(path);
            }
            syn::UseTree::Name(leaf) => (&leaf.ident, None),
            syn::UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
        };
        if name != "self" {
            path.push(name.to_string());
        }
        self.imports.extend(alias.or_else(|| path.last().cloned()).map(|name| (name, path.clone())));
        self.paths.insert(path);
    }

    /// A macro's arguments have no fixed grammar, so any names joined by `::` count as a path.
    fn add_tokens(&mut self, tokens: TokenStream) {
        let mut path = Vec::new();
        let mut colons = 0;
        for token in tokens {
            match token {
                TokenTree::Punct(mark) if mark.as_char() == ':' => {
                    colons += 1;
                    continue;
                }
                TokenTree::Ident(name) if colons == 2 => path.push(name.to_string()),
                TokenTree::Ident(name) => self.add_path(std::mem::replace(&mut path, vec![name.to_string()])),
                TokenTree::Group(group) => self.add_tokens(group.stream()),
                TokenTree::Literal(literal) => self.visit_lit(&syn::Lit::new(literal)),
                TokenTree::Punct(_) => self.add_path(std::mem::take(&mut path)),
            }
            colons = 0;
        }
        self.add_path(path);
    }

    /// A lone name in lower case may be a variable. If it is an item, its import is counted already.
    fn add_path(&mut self, path: Vec<String>) {
        if path.len() > 1 || path.iter().any(|name| name.starts_with(char::is_uppercase)) {
            self.paths.insert(path);
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, import: &syn::ItemUse) {
        self.add_import(Vec::new(), &import.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.add_path(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.add_tokens(call.tokens.clone());
        visit::visit_macro(self, call);
    }

    fn visit_lit_str(&mut self, text: &syn::LitStr) {
        self.strings.insert(text.value());
    }

    /// `pub(in crate::x)` and doc comments use nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
    fn visit_attribute(&mut self, _: &syn::Attribute) {}
}
