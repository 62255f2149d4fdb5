//! The system's own typeface, in two weights. eframe finds fonts for other scripts as they turn up.

use std::sync::Arc;

use eframe::egui::{Context, FontData, FontDefinitions, FontFamily, FontId};
use fontique::{
    Attributes, Collection, CollectionOptions, FontWeight, GenericFamily, QueryFamily, QueryStatus,
    SourceCache,
};

const STRONG: &str = "strong";
/// Tried in order, before whatever the system calls its sans-serif.
const FAMILIES: [&str; 5] = ["Helvetica Neue", "Adwaita Sans", "Inter", "Noto Sans", "Cantarell"];

pub fn regular(size: f32) -> FontId {
    FontId::proportional(size)
}

pub fn strong(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(STRONG.into()))
}

/// egui's built-in fonts stay behind them, for a system that has none.
pub fn install(context: &Context) {
    let mut fonts = FontDefinitions::default();
    let built_in = fonts.families[&FontFamily::Proportional].clone();
    let mut system = Collection::new(CollectionOptions::default());
    let mut cache = SourceCache::default();
    for (name, family, weight) in [
        ("regular", FontFamily::Proportional, FontWeight::NORMAL),
        (STRONG, FontFamily::Name(STRONG.into()), FontWeight::SEMI_BOLD),
    ] {
        let mut names = built_in.clone();
        let mut query = system.query(&mut cache);
        let named = FAMILIES.into_iter().map(QueryFamily::Named);
        query.set_families(named.chain([QueryFamily::Generic(GenericFamily::SansSerif)]));
        query.set_attributes(Attributes { weight, ..Attributes::default() });
        query.matches_with(|font| {
            let mut data = FontData::from_blob(font.blob.clone().into_raw_parts().0, font.index);
            // Only a variable font heeds this.
            data.tweak.coords.push(b"wght", weight.value());
            fonts.font_data.insert(name.to_owned(), Arc::new(data));
            names.insert(0, name.to_owned());
            QueryStatus::Stop
        });
        fonts.families.insert(family, names);
    }
    context.set_fonts(fonts);
}
