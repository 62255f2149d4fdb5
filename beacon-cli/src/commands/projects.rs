//! Says when a filter names a project that Beacon does not know, which would pass for no work.

use beacon_proto::v1::{ListProjectsRequest, TimeFilter};
use beacon_system::text;

use crate::args::TimeArgs;
use crate::context::Context;
use crate::error::Result;
use crate::output;

pub async fn checked(context: &Context, args: TimeArgs) -> Result<TimeFilter> {
    let filter = args.into_filter()?;
    if filter.hosts.is_empty() {
        warn_of_unknown(context, &filter.projects).await;
    }
    Ok(filter)
}

pub async fn warn_of_unknown(context: &Context, wanted: &[String]) {
    if wanted.is_empty() {
        return;
    }
    let list = context.call(async |daemon| daemon.list_projects(ListProjectsRequest {}).await);
    let Ok(known) = list.await.map(|listed| listed.names) else { return };
    let is_known = |name: &&String| known.iter().any(|it| it.to_lowercase() == name.to_lowercase());
    for name in wanted.iter().filter(|name| !is_known(name)) {
        let others = match known.is_empty() {
            true => String::new(),
            false => format!("; the known ones are {}", text::fit(&known.join(", "), 300)),
        };
        output::warn(&format!("no project is called `{}`{others}", text::fit(name, 60)));
    }
}
