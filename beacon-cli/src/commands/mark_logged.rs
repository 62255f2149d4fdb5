//! `beacon mark-logged`

use beacon_proto::v1::{MarkLoggedRequest, TimeFilter};
use beacon_system::text::count;

use crate::args::MarkLoggedArgs;
use crate::context::Context;
use crate::error::Result;
use crate::export::Receipt;
use crate::{output, turns};

pub async fn run(context: &Context, args: MarkLoggedArgs) -> Result {
    let MarkLoggedArgs { turns, filter: typed, all, undo } = args;
    let filter = typed.to_filter()?;
    let follows_export = turns.is_empty() && !all && !undo;
    let receipt = if follows_export { Receipt::find(&context.paths, &typed)? } else { None };
    let mut left_out = 0;
    let changed = if let Some(receipt) = receipt {
        let unlogged = TimeFilter { unlogged: true, ..filter };
        let exported = turns::list(context, receipt.period_in(unlogged.clone()), false).await?;
        let exported =
            exported.into_iter().map(|turn| turn.id).filter(|id| receipt.turns.contains(id));
        let changed = turns::mark_logged(context, &Vec::from_iter(exported)).await?;
        left_out = turns::list(context, unlogged, false).await?.len();
        changed
    } else {
        let request = MarkLoggedRequest { turns, filter: Some(filter), undo };
        context.call_at_length(async |daemon| daemon.mark_logged(request).await).await?.changed
    };
    let how = if undo { "not logged" } else { "logged" };
    context.print_result(
        serde_json::json!({"changed": changed, "left_out": left_out}),
        format!("Marked {} as {how}.", count(changed, "turn")),
    );
    if left_out > 0 {
        let turns = count(left_out, "turn");
        output::warn(&format!(
            "left unlogged: {turns} that your last export with this filter did not hold; export again, or add --all"
        ));
    }
    Ok(())
}
