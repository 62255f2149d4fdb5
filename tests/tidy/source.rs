//! Reads a crate's modules, and the paths and words in them. Tests and comments are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, Item, ItemMod, Lit, Meta, Token, UseTree};

use super::workspace::read;

/// A path's segments. A module's path starts below `crate`, so the root's is empty.
pub type Segments = Vec<String>;

#[derive(Default)]
pub struct Crate {
    pub modules: BTreeMap<Segments, Module>,
    pub mentions: Vec<Mention>,
    pub words: Vec<Word>,
}

/// The names that a module has, other than its children.
#[derive(Default)]
pub struct Module {
    pub items: BTreeSet<String>,
    pub imports: Vec<(String, Segments)>,
    pub globs: Vec<Segments>,
}

/// A path as it is written, in a `use` or anywhere else. A glob ends in `*`.
pub struct Mention {
    pub module: Segments,
    pub path: Segments,
    pub at: Location,
}

/// An identifier, or the value of a string literal.
pub struct Word {
    pub text: String,
    pub at: Location,
}

#[derive(Clone)]
pub struct Location {
    pub file: PathBuf,
    line: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)
    }
}

impl Crate {
    /// `file` is the crate's `lib.rs`. It and every location are relative to `base`.
    pub fn read(base: &Path, file: &Path) -> Crate {
        let mut found = Crate::default();
        read_file(&mut found, base, file, Segments::new(), file.parent().unwrap());
        found
    }

    /// From the names and texts of files, of which one is `lib.rs`.
    pub fn made_up(files: &[(&str, &str)]) -> Crate {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let file = folder.path().join(name);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, text).unwrap();
        }
        Crate::read(folder.path(), Path::new("lib.rs"))
    }
}

fn read_file(found: &mut Crate, base: &Path, file: &Path, module: Segments, children: &Path) {
    let syntax = syn::parse_file(&read(&base.join(file)))
        .unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    found.modules.entry(module.clone()).or_default();
    Reader { found, base, file, module, children: children.to_owned(), is_test: false }
        .visit_file(&syntax);
}

struct Reader<'a> {
    found: &'a mut Crate,
    base: &'a Path,
    file: &'a Path,
    module: Segments,
    /// The folder of this module's children.
    children: PathBuf,
    /// Set by an attribute, until the end of the code that it is on.
    is_test: bool,
}

impl Reader<'_> {
    fn location(&self, span: Span) -> Location {
        Location { file: self.file.to_owned(), line: span.start().line }
    }

    fn names(&mut self) -> &mut Module {
        self.found.modules.entry(self.module.clone()).or_default()
    }

    fn mention(&mut self, path: Segments, span: Span) {
        if !self.is_test {
            let at = self.location(span);
            self.found.mentions.push(Mention { module: self.module.clone(), path, at });
        }
    }

    fn word(&mut self, text: String, span: Span) {
        if !self.is_test {
            let at = self.location(span);
            self.found.words.push(Word { text, at });
        }
    }

    fn use_tree(&mut self, prefix: &[String], tree: &UseTree) {
        match tree {
            UseTree::Path(path) => self.use_tree(&joined(prefix, &path.ident), &path.tree),
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.use_tree(prefix, tree);
                }
            }
            UseTree::Name(leaf) => self.import(prefix, &leaf.ident, None),
            UseTree::Rename(leaf) => self.import(prefix, &leaf.ident, Some(&leaf.rename)),
            UseTree::Glob(glob) => {
                self.names().globs.push(prefix.to_vec());
                self.mention([prefix, &["*".to_owned()]].concat(), glob.star_token.span);
            }
        }
    }

    fn import(&mut self, prefix: &[String], leaf: &Ident, alias: Option<&Ident>) {
        let path = if leaf == "self" { prefix.to_vec() } else { joined(prefix, leaf) };
        let name = alias.map_or_else(|| path[path.len() - 1].clone(), plain);
        self.names().imports.push((name, path.clone()));
        self.mention(path, leaf.span());
    }

    fn inline_module(&mut self, name: &Ident, items: &[Item]) {
        self.module.push(plain(name));
        self.children.push(plain(name));
        self.names();
        for item in items {
            self.visit_item(item);
        }
        self.module.pop();
        self.children.pop();
    }

    fn file_module(&mut self, item: &ItemMod) {
        let module = joined(&self.module, &item.ident);
        let stated: Vec<_> = item.attrs.iter().flat_map(|attr| stated_paths(&attr.meta)).collect();
        for path in &stated {
            let file = self.file.with_file_name(path);
            read_file(self.found, self.base, &file, module.clone(), file.parent().unwrap());
        }
        if stated.is_empty() {
            let folder = self.children.join(plain(&item.ident));
            let flat = folder.with_extension("rs");
            let file = if self.base.join(&flat).exists() { flat } else { folder.join("mod.rs") };
            read_file(self.found, self.base, &file, module, &folder);
        }
    }
}

/// Ends the effect of a `#[cfg(test)]` with each kind of code that can carry one.
macro_rules! attribute_scopes {
    ($($method:ident: $node:ident),+) => {$(
        fn $method(&mut self, node: &syn::$node) {
            let outer = self.is_test;
            visit::$method(self, node);
            self.is_test = outer;
        }
    )+};
}

impl Visit<'_> for Reader<'_> {
    attribute_scopes!(
        visit_arm: Arm, visit_expr: Expr, visit_field: Field, visit_field_pat: FieldPat,
        visit_field_value: FieldValue, visit_fn_arg: FnArg, visit_foreign_item: ForeignItem,
        visit_impl_item: ImplItem, visit_stmt: Stmt, visit_trait_item: TraitItem,
        visit_variant: Variant
    );

    fn visit_attribute(&mut self, attribute: &Attribute) {
        if attribute.path().is_ident("cfg") {
            self.is_test |= arguments(&attribute.meta).iter().any(needs_test);
        } else if !attribute.path().is_ident("doc") {
            visit::visit_attribute(self, attribute);
        }
    }

    fn visit_item(&mut self, item: &Item) {
        let outer = self.is_test;
        visit::visit_item(self, item);
        if let Some(name) = defined_name(item).filter(|_| !self.is_test) {
            self.names().items.insert(plain(name));
        }
        self.is_test = outer;
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        visit::visit_item_use(self, item);
        if !self.is_test && item.leading_colon.is_none() {
            self.use_tree(&[], &item.tree);
        }
    }

    fn visit_item_mod(&mut self, item: &ItemMod) {
        for attribute in &item.attrs {
            self.visit_attribute(attribute);
        }
        self.visit_ident(&item.ident);
        match &item.content {
            _ if self.is_test => {}
            Some((_, items)) => self.inline_module(&item.ident, items),
            None => self.file_module(item),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if let (None, Some(first)) = (path.leading_colon, path.segments.first()) {
            let segments = path.segments.iter().map(|segment| plain(&segment.ident));
            self.mention(segments.collect(), first.ident.span());
        }
        visit::visit_path(self, path);
    }

    fn visit_ident(&mut self, ident: &Ident) {
        self.word(plain(ident), ident.span());
    }

    fn visit_lit(&mut self, literal: &Lit) {
        let text = match literal {
            Lit::Str(text) => text.value(),
            Lit::ByteStr(bytes) => String::from_utf8_lossy(&bytes.value()).into_owned(),
            Lit::CStr(text) => text.value().to_string_lossy().into_owned(),
            _ => return,
        };
        self.word(text, literal.span());
    }

    /// The arguments of a macro or an attribute, which need not be Rust.
    fn visit_token_stream(&mut self, stream: &TokenStream) {
        let tokens = Vec::from_iter(stream.clone());
        let mut rest = &tokens[..];
        while let [token, after @ ..] = rest {
            rest = after;
            match token {
                TokenTree::Group(group) if is_doc_comment(group) => {}
                TokenTree::Group(group) => self.visit_token_stream(&group.stream()),
                TokenTree::Literal(literal) => self.visit_lit(&Lit::new(literal.clone())),
                TokenTree::Punct(_) => {}
                TokenTree::Ident(first) => {
                    self.visit_ident(first);
                    let mut path = vec![plain(first)];
                    while let [
                        TokenTree::Punct(a),
                        TokenTree::Punct(b),
                        TokenTree::Ident(next),
                        after @ ..,
                    ] = rest
                        && [a.as_char(), b.as_char()] == [':', ':']
                    {
                        self.visit_ident(next);
                        path.push(plain(next));
                        rest = after;
                    }
                    self.mention(path, first.span());
                }
            }
        }
    }
}

fn plain(ident: &Ident) -> String {
    ident.unraw().to_string()
}

fn joined(prefix: &[String], last: &Ident) -> Segments {
    [prefix, &[plain(last)]].concat()
}

fn is_doc_comment(group: &proc_macro2::Group) -> bool {
    group.delimiter() == proc_macro2::Delimiter::Bracket
        && syn::parse2::<Meta>(group.stream()).is_ok_and(|meta| meta.path().is_ident("doc"))
}

/// What is in the brackets of `cfg(…)`, `all(…)` and the like.
fn arguments(meta: &Meta) -> Vec<Meta> {
    let Meta::List(list) = meta else { return Vec::new() };
    let parsed = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
    parsed.into_iter().flatten().collect()
}

/// Whether a condition can hold only in a test build.
fn needs_test(condition: &Meta) -> bool {
    condition.path().is_ident("test")
        || condition.path().is_ident("all") && arguments(condition).iter().any(needs_test)
}

/// The files that `#[path]` gives a module, on any system.
fn stated_paths(meta: &Meta) -> Vec<String> {
    match meta {
        Meta::NameValue(pair) if pair.path.is_ident("path") => match &pair.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(path), .. }) => vec![path.value()],
            _ => Vec::new(),
        },
        _ if meta.path().is_ident("cfg_attr") => {
            arguments(meta).iter().flat_map(stated_paths).collect()
        }
        _ => Vec::new(),
    }
}

fn defined_name(item: &Item) -> Option<&Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Macro(item) => item.ident.as_ref(),
        Item::Static(item) => Some(&item.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        Item::Union(item) => Some(&item.ident),
        _ => None,
    }
}
