//! Which modules of a crate use which, with each re-export followed to the item's own module.

use std::collections::BTreeMap;

use super::source::{Crate, Segments};

/// For each module that uses a sibling, and that sibling: one place where it does, and the item.
pub type Uses = BTreeMap<(String, String), String>;

/// The uses among each module's children. What a descendant uses counts for the child above it.
pub fn between_siblings(code: &Crate) -> BTreeMap<Segments, Uses> {
    let mut levels = BTreeMap::<Segments, Uses>::new();
    for mention in &code.mentions {
        let mut resolver = Resolver { code, open: Vec::new() };
        let Some(Target::Item(home, item)) = resolver.path(&mention.module, &mention.path, false)
        else {
            continue;
        };
        let shared = mention.module.iter().zip(&home).take_while(|(a, b)| a == b).count();
        // If either path ends here, one module is inside the other.
        if let (Some(user), Some(used)) = (mention.module.get(shared), home.get(shared)) {
            let uses = levels.entry(home[..shared].to_vec()).or_default();
            uses.entry((user.clone(), used.clone()))
                .or_insert_with(|| format!("{} uses {}::{item}", mention.at, home.join("::")));
        }
    }
    levels
}

enum Target {
    Module(Segments),
    /// The module that defines it, and its name there.
    Item(Segments, String),
    OtherCrate,
}

struct Resolver<'a> {
    code: &'a Crate,
    /// The look-ups under way, since imports can lead back to themselves.
    open: Vec<(Segments, String, bool)>,
}

impl Resolver<'_> {
    /// With `is_prefix`, more segments follow, so a function of that name is not what is meant.
    fn path(&mut self, from: &[String], path: &[String], is_prefix: bool) -> Option<Target> {
        let mut module = from.to_vec();
        for (index, segment) in path.iter().enumerate() {
            let is_prefix = is_prefix || index + 1 < path.len();
            match segment.as_str() {
                "crate" => module.clear(),
                "self" => {}
                "super" => module.truncate(module.len().checked_sub(1)?),
                name => match self.name(&module, name, is_prefix) {
                    Some(Target::Module(inner)) => module = inner,
                    Some(target) => return Some(target),
                    None if index == 0 => return Some(Target::OtherCrate),
                    // A glob, or an item that a macro defines.
                    None => return Some(Target::Item(module, name.to_owned())),
                },
            }
        }
        Some(Target::Module(module))
    }

    fn name(&mut self, module: &[String], name: &str, is_prefix: bool) -> Option<Target> {
        let look_up = (module.to_vec(), name.to_owned(), is_prefix);
        if self.open.contains(&look_up) {
            return None;
        }
        self.open.push(look_up);
        let target = self.search(module, name, is_prefix);
        self.open.pop();
        target
    }

    fn search(&mut self, module: &[String], name: &str, is_prefix: bool) -> Option<Target> {
        let code = self.code;
        let names = &code.modules[module];
        let child = [module, &[name.to_owned()]].concat();
        let child = code.modules.contains_key(&child).then_some(Target::Module(child));
        if is_prefix && child.is_some() {
            return child;
        }
        let item = names.items.get(name).map(|name| Target::Item(module.to_vec(), name.clone()));
        if !is_prefix && item.is_some() {
            return item;
        }
        let mut imports = names.imports.iter().filter(|(alias, _)| alias == name);
        let imported = imports.find_map(|(_, path)| self.path(module, path, is_prefix));
        imported.or(child).or(item).or_else(|| {
            names.globs.iter().find_map(|glob| match self.path(module, glob, true)? {
                Target::Module(source) => self.name(&source, name, is_prefix),
                _ => None,
            })
        })
    }
}
