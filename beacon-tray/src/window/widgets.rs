//! Small controls that the pages share.

use beacon_proto::v1::Severity;
use eframe::egui::{
    Button, Color32, ColorImage, Frame, Id, Label, Rect, Response, RichText, Role, Sense, Stroke,
    StrokeKind, TextureHandle, TextureOptions, Ui, Vec2, WidgetInfo, lerp, pos2, vec2,
};

use super::fonts;
use super::theme::palette;
use crate::icons::Glyph;

/// Drawn for the screen's own density, so that it stays sharp.
pub fn paint_glyph(ui: &Ui, glyph: Glyph, rect: Rect) {
    let side = (rect.width() * ui.pixels_per_point()).round() as u32;
    let id = Id::unique((glyph, side));
    let texture = ui.ctx().data(|data| data.get_temp::<TextureHandle>(id)).unwrap_or_else(|| {
        let pixmap = glyph.draw(side);
        let size = [pixmap.width() as usize; 2];
        let image = ColorImage::from_rgba_premultiplied(size, pixmap.data());
        let texture = ui.ctx().load_texture("glyph", image, TextureOptions::LINEAR);
        ui.ctx().data_mut(|data| data.insert_temp(id, texture.clone()));
        texture
    });
    let whole = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
    ui.painter().image(texture.id(), rect, whole, Color32::WHITE);
}

pub fn glyph(ui: &mut Ui, glyph: Glyph, side: f32) {
    let (rect, _) = ui.allocate_exact_size(Vec2::splat(side), Sense::hover());
    paint_glyph(ui, glyph, rect);
}

pub fn severity_glyph(severity: Severity) -> Glyph {
    match severity {
        Severity::Fault => Glyph::Failed,
        Severity::Notice => Glyph::Attention,
        Severity::Ok | Severity::Unspecified => Glyph::Unread,
    }
}

pub fn faint(ui: &Ui, text: impl Into<String>) -> RichText {
    RichText::new(text).size(12.0).color(palette(ui).faint)
}

pub fn heading(ui: &mut Ui, text: &str) {
    let text = RichText::new(text).font(fonts::strong(12.5)).color(palette(ui).faint);
    ui.add(Label::new(text));
}

pub fn card(ui: &Ui) -> Frame {
    let palette = palette(ui);
    Frame::new().fill(palette.card).stroke(Stroke::new(1.0, palette.line)).corner_radius(9)
}

pub fn primary_button(ui: &mut Ui, text: &str) -> Response {
    let text = RichText::new(text).font(fonts::strong(13.0)).color(Color32::WHITE);
    let response = ui.add(Button::new(text).fill(palette(ui).accent));
    focus_ring(ui, &response, 6.0);
    response
}

/// Shows `on` as it is given: the daemon's answer moves it, not the click.
pub fn toggle(ui: &mut Ui, label: &str, on: bool) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(36.0, 20.0), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::CheckBox, true, on, label));
    let palette = palette(ui);
    let travel = ui.ctx().animate_bool(response.id, on);
    let off = palette.line.lerp_to_gamma(palette.faint, 0.3);
    ui.painter().rect_filled(rect, 10, off.lerp_to_gamma(palette.accent, travel));
    let knob = pos2(lerp(rect.left() + 10.0..=rect.right() - 10.0, travel), rect.center().y);
    ui.painter().circle_filled(knob, 7.5, Color32::WHITE);
    focus_ring(ui, &response, 10.0);
    response
}

fn focus_ring(ui: &Ui, response: &Response, radius: f32) {
    if response.has_focus() {
        let stroke = Stroke::new(1.5, palette(ui).accent);
        let ring = response.rect.expand(2.0);
        ui.painter().rect_stroke(ring, radius + 2.0, stroke, StrokeKind::Outside);
    }
}

/// Brings a control into view when the keyboard reaches it.
pub fn reveal_focus(ui: &Ui) {
    let focused = ui.memory(|memory| memory.focused()).and_then(|id| ui.ctx().read_response(id));
    if let Some(response) = focused.filter(|response| response.gained_focus())
        && ui.min_rect().contains_rect(response.rect)
    {
        ui.scroll_to_rect(response.rect.expand(24.0), None);
    }
}
