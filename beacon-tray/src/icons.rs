//! The icons, drawn at whatever size is needed. Each has its own shape, since macOS shows a
//! menu-bar icon in one colour and not everyone tells colours apart.

use std::f32::consts::TAU;

use tiny_skia::{
    BlendMode, Color, FillRule, LineCap, LineJoin, Paint, Path, PathBuilder, Pixmap, Stroke,
    Transform,
};

/// Shapes are laid out on a square of this side.
const GRID: f32 = 24.0;
const CENTRE: f32 = GRID / 2.0;

pub type Rgb = [u8; 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Glyph {
    /// A dot in a ring.
    Quiet,
    /// A dot that sends out waves.
    Working,
    /// A tick in a disc.
    Unread,
    /// An exclamation mark in a triangle.
    Attention,
    /// A cross in a square.
    Failed,
    /// A ring that is struck through.
    Offline,
}

impl Glyph {
    /// Middle tones, which show on light and dark panels alike.
    pub fn colour(self) -> Rgb {
        match self {
            Glyph::Quiet | Glyph::Offline => [0x8b, 0x92, 0x9e],
            Glyph::Working => [0x3d, 0x8b, 0xfd],
            Glyph::Unread => [0x22, 0xa5, 0x5b],
            Glyph::Attention => [0xee, 0x8f, 0x0b],
            Glyph::Failed => [0xe5, 0x48, 0x4d],
        }
    }

    pub fn draw(self, side: u32) -> Pixmap {
        let mut pen = Pen::new(side, self.colour());
        match self {
            Glyph::Quiet => {
                pen.stroke(disc(CENTRE, 8.5), 2.0);
                pen.fill(disc(CENTRE, 3.0));
            }
            Glyph::Working => pen.waves(1.0),
            Glyph::Unread => {
                pen.fill(disc(CENTRE, 10.0));
                pen.erase().stroke(line([(7.4, 12.4), (10.6, 15.6), (16.6, 8.8)]), 2.4);
            }
            Glyph::Attention => {
                pen.rounded(&[(12.0, 4.0), (21.0, 19.6), (3.0, 19.6)], 1.8);
                pen.erase().stroke(line([(12.0, 8.6), (12.0, 13.4)]), 2.4);
                pen.fill(disc(17.4, 1.4));
            }
            Glyph::Failed => {
                pen.rounded(&square(5.0), 4.4);
                pen.erase().stroke(line([(8.4, 8.4), (15.6, 15.6)]), 2.4);
                pen.stroke(line([(15.6, 8.4), (8.4, 15.6)]), 2.4);
            }
            Glyph::Offline => {
                pen.stroke(disc(CENTRE, 8.5), 2.0);
                pen.stroke(line([(3.5, 20.5), (20.5, 3.5)]), 2.0);
            }
        }
        pen.pixmap
    }
}

/// The app's own icon, with the margin that macOS expects.
pub fn app(side: u32) -> Pixmap {
    let mut pen = Pen::new(side, [0x1c, 0x25, 0x41]);
    pen.rounded(&square(5.3), 4.4);
    pen.paint.set_color_rgba8(0xff, 0xb7, 0x32, 0xff);
    pen.waves(0.68);
    pen.pixmap
}

/// With alpha not multiplied in, as trays and icon files take it.
pub fn rgba(pixmap: &Pixmap) -> Vec<u8> {
    let straight = pixmap.pixels().iter().map(|pixel| pixel.demultiply());
    straight.flat_map(|pixel| [pixel.red(), pixel.green(), pixel.blue(), pixel.alpha()]).collect()
}

struct Pen {
    pixmap: Pixmap,
    paint: Paint<'static>,
    scale: Transform,
}

impl Pen {
    fn new(side: u32, [red, green, blue]: Rgb) -> Pen {
        let side = side.clamp(1, 1024);
        let mut paint = Paint::default();
        paint.set_color(Color::from_rgba8(red, green, blue, 0xff));
        Pen {
            pixmap: Pixmap::new(side, side).expect("the side is in range"),
            paint,
            scale: Transform::from_scale(side as f32 / GRID, side as f32 / GRID),
        }
    }

    /// From here on it cuts holes.
    fn erase(&mut self) -> &mut Pen {
        self.paint.blend_mode = BlendMode::DestinationOut;
        self
    }

    fn fill(&mut self, path: Path) {
        self.pixmap.fill_path(&path, &self.paint, FillRule::Winding, self.scale, None);
    }

    fn stroke(&mut self, path: Path, width: f32) {
        let round = Stroke {
            width,
            line_cap: LineCap::Round,
            line_join: LineJoin::Round,
            ..Stroke::default()
        };
        self.pixmap.stroke_path(&path, &self.paint, &round, self.scale, None);
    }

    /// A polygon, grown by `radius` with round corners.
    fn rounded(&mut self, corners: &[(f32, f32)], radius: f32) {
        let outline = line(corners.iter().chain(corners.first()).copied());
        self.fill(outline.clone());
        self.stroke(outline, radius * 2.0);
    }

    fn waves(&mut self, size: f32) {
        self.fill(disc(CENTRE, 2.8 * size));
        for (radius, side) in [(6.2, 1.0), (6.2, -1.0), (10.4, 1.0), (10.4, -1.0)] {
            let arc = (-24..=24).map(|step| {
                let (sin, cos) = (step as f32 / 24.0 * TAU / 8.5).sin_cos();
                (CENTRE + side * radius * size * cos, CENTRE + radius * size * sin)
            });
            self.stroke(line(arc), 2.0 * size);
        }
    }
}

fn disc(y: f32, radius: f32) -> Path {
    PathBuilder::from_circle(CENTRE, y, radius).expect("every radius here is positive")
}

fn square(half: f32) -> [(f32, f32); 4] {
    let near = CENTRE - half;
    let far = CENTRE + half;
    [(near, near), (far, near), (far, far), (near, far)]
}

fn line(points: impl IntoIterator<Item = (f32, f32)>) -> Path {
    let mut path = PathBuilder::new();
    for (x, y) in points {
        if path.is_empty() { path.move_to(x, y) } else { path.line_to(x, y) }
    }
    path.finish().expect("every line here has two points")
}

#[cfg(test)]
mod tests {
    use super::Glyph::*;

    #[test]
    fn the_glyphs_differ_with_no_colour_at_a_panels_size() {
        let all = [Quiet, Working, Unread, Attention, Failed, Offline];
        let shapes = all.map(|glyph| {
            glyph.draw(22).pixels().iter().map(|pixel| pixel.alpha() > 127).collect::<Vec<_>>()
        });
        for (index, one) in shapes.iter().enumerate() {
            for (other, glyph) in shapes[..index].iter().zip(all) {
                let apart = one.iter().zip(other).filter(|(a, b)| a != b).count();
                assert!(apart >= 30, "{:?} and {glyph:?} differ in {apart} pixels", all[index]);
            }
        }
    }
}
