//! Colours and spacing, light and dark.

use eframe::egui::{Color32, Context, CornerRadius, Stroke, Style, TextStyle, Theme, Ui, vec2};

use super::fonts;
use crate::icons::Glyph;

/// The space at each side of a page.
pub const MARGIN: i8 = 20;

pub struct Palette {
    pub page: Color32,
    pub card: Color32,
    pub hover: Color32,
    pub line: Color32,
    pub control: Color32,
    pub text: Color32,
    pub faint: Color32,
    pub accent: Color32,
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

const LIGHT: Palette = Palette {
    page: rgb(0xf3f4f6),
    card: rgb(0xffffff),
    hover: rgb(0xf8faff),
    line: rgb(0xdfe2e7),
    control: rgb(0xeceef2),
    text: rgb(0x1a1d23),
    faint: rgb(0x5f6775),
    accent: rgb(0x2563eb),
};

const DARK: Palette = Palette {
    page: rgb(0x15171c),
    card: rgb(0x1f2229),
    hover: rgb(0x252932),
    line: rgb(0x323741),
    control: rgb(0x2f343e),
    text: rgb(0xe8eaee),
    faint: rgb(0x9aa2b1),
    accent: rgb(0x3b74ee),
};

pub fn palette(ui: &Ui) -> &'static Palette {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

/// A glyph's colour, moved far enough from the background to write in.
pub fn ink(ui: &Ui, glyph: Glyph) -> Color32 {
    let [red, green, blue] = glyph.colour();
    Color32::from_rgb(red, green, blue).lerp_to_gamma(palette(ui).text, 0.28)
}

pub fn install(context: &Context) {
    for (theme, palette) in [(Theme::Light, &LIGHT), (Theme::Dark, &DARK)] {
        context.style_mut_of(theme, |style| restyle(style, palette));
    }
}

fn restyle(style: &mut Style, palette: &Palette) {
    style.text_styles.insert(TextStyle::Body, fonts::regular(13.5));
    style.text_styles.insert(TextStyle::Button, fonts::regular(13.0));
    style.interaction.selectable_labels = false;
    style.spacing.item_spacing = vec2(8.0, 6.0);
    style.spacing.button_padding = vec2(11.0, 5.0);
    style.spacing.interact_size.y = 28.0;
    let visuals = &mut style.visuals;
    visuals.panel_fill = palette.card;
    visuals.window_fill = palette.card;
    visuals.window_stroke = Stroke::new(1.0, palette.line);
    visuals.extreme_bg_color = palette.page;
    visuals.weak_text_color = Some(palette.faint);
    visuals.selection.bg_fill = palette.accent.gamma_multiply(0.3);
    visuals.selection.stroke = Stroke::new(1.0, palette.text);
    let widgets = &mut visuals.widgets;
    let raised = palette.control.lerp_to_gamma(palette.text, 0.08);
    for (widget, fill, edge) in [
        (&mut widgets.noninteractive, palette.control, palette.line),
        (&mut widgets.inactive, palette.control, Color32::TRANSPARENT),
        (&mut widgets.hovered, raised, Color32::TRANSPARENT),
        (&mut widgets.open, raised, Color32::TRANSPARENT),
        // Also the look of whatever has the keyboard.
        (&mut widgets.active, raised, palette.accent),
    ] {
        widget.bg_fill = fill;
        widget.weak_bg_fill = fill;
        widget.bg_stroke = Stroke::new(1.0, edge);
        widget.fg_stroke = Stroke::new(1.0, palette.text);
        widget.corner_radius = CornerRadius::same(6);
        widget.expansion = 0.0;
    }
}
