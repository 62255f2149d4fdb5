//! The pages of the window that another process can ask for.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Page {
    #[default]
    Inbox,
    Settings,
}
