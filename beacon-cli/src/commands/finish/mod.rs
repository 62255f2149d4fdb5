//! `beacon finish`

mod report;

use beacon_proto::v1::{
    FinishMethod, FinishResult, FinishWorktreeRequest, FinishWorktreeResponse, HandBackRequest,
    RestoreWorktreeRequest, Target, Worktree,
};
use beacon_proto::{Reason, client, json};
use beacon_system::text;

use super::{stop, trust, worktrees};
use crate::args::FinishArgs;
use crate::ask::agrees;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::output::{self, say};
use report::Report;

struct Finisher<'a> {
    context: &'a Context,
    args: &'a FinishArgs,
    report: Report,
}

pub async fn run(context: &Context, args: &FinishArgs) -> Result {
    if let Some(name) = &args.undo {
        return undo(context, name).await;
    }
    let mut finisher = Finisher { context, args, report: Report::new(context.json) };
    let plans = finisher.plan_all().await?;
    if !plans.is_empty() && !finisher.is_agreed(&plans)? {
        return Err(Error::new(
            "nothing was done",
            "add --yes to carry out the plan without a question",
        ));
    }
    let (mut finished, own_folder) = (Vec::new(), std::env::current_dir().ok());
    for worktree in plans.iter().filter_map(|plan| plan.worktree.as_ref()) {
        finished.extend(finisher.finish(worktree, args.method()).await);
    }
    finisher.offer_to_hand_back(&finished).await?;
    finisher.offer_to_discard_siblings(&finished).await?;
    if own_folder.is_some_and(|folder| !crate::folder::exists(&folder)) {
        finisher.report.note("Your shell's folder has gone with it, so `cd` to another.");
    }
    finisher.report.end()
}

impl Finisher<'_> {
    async fn call(
        &self,
        name: &str,
        method: FinishMethod,
        dry_run: bool,
    ) -> Result<FinishWorktreeResponse> {
        let request = FinishWorktreeRequest {
            target: Some(Target { name: name.to_owned() }),
            caller: Some(client::caller()),
            shell: Some(client::shell()),
            method: method.into(),
            message: self.args.message.clone(),
            dry_run,
            base: self.args.base.clone().filter(|_| method != FinishMethod::Discard),
            skip_teardown: self.args.skip_teardown,
        };
        self.context.call_at_length(async |daemon| daemon.finish_worktree(request).await).await
    }

    /// A name that means no worktree stops them all. One that cannot be finished is left out.
    async fn plan_all(&mut self) -> Result<Vec<FinishWorktreeResponse>> {
        let is_sweep = self.args.targets.is_empty();
        let mut names = self.args.targets.clone();
        if is_sweep {
            let (all, warnings) = worktrees::list(self.context).await?;
            warnings.iter().for_each(|warning| {
                self.report.failure("", &Error::new(warning, "run `beacon doctor`"))
            });
            names.extend(all.iter().filter(|it| worktrees::is_merged(it)).map(Worktree::target));
        }
        let mut plans: Vec<FinishWorktreeResponse> = Vec::new();
        for name in &names {
            match self.plan(name).await {
                Ok(plan) if plans.iter().any(|other| target(other) == target(&plan)) => {}
                Ok(plan) => plans.push(plan),
                Err(error)
                    if is_sweep
                        && matches!(
                            error.reason(),
                            Some(Reason::AtWork | Reason::CannotFinish)
                        ) =>
                {
                    self.report.spared(name, &error);
                }
                Err(error) if !is_sweep && (names.len() == 1 || is_about_name(&error)) => {
                    return Err(error);
                }
                Err(error) => self.report.failure(name, &error),
            }
        }
        if is_sweep && plans.is_empty() && !self.context.json {
            say("There is no merged worktree to remove.");
        }
        Ok(plans)
    }

    async fn plan(&self, name: &str) -> Result<FinishWorktreeResponse> {
        let plan = self.call(name, self.args.method(), true).await?;
        let Some(worktree) =
            plan.worktree.clone().filter(|_| plan.result() == FinishResult::Untrusted)
        else {
            return Ok(plan);
        };
        if !self.context.can_ask() || self.args.yes {
            let hint = "read and approve them with `beacon trust` in that folder";
            return Err(Error::new(plan.warnings.concat(), hint).with_reason(Reason::Untrusted));
        }
        trust::ask(self.context, worktree.folder, worktree.host, false).await?;
        self.call(name, self.args.method(), true).await
    }

    fn is_agreed(&self, plans: &[FinishWorktreeResponse]) -> Result<bool> {
        self.report.plans(plans, self.args.yes);
        Ok(self.args.yes || self.context.can_ask() && agrees("Go ahead?")?)
    }

    async fn finish(
        &mut self,
        worktree: &Worktree,
        method: FinishMethod,
    ) -> Option<FinishWorktreeResponse> {
        if self.context.can_ask() {
            output::complain(&format!("Finishing {}…", text::line(&worktree.label())));
        }
        let finished = self.call(&worktree.target(), method, false).await;
        match &finished {
            Ok(finished) => self.report.result(finished),
            Err(error) => self.report.failure(&worktree.label(), error),
        }
        finished.ok()
    }

    /// With `--yes` no question is asked, and none counts as answered.
    fn offers(&self, question: &str) -> Result<bool> {
        Ok(!self.args.yes && self.context.can_ask() && agrees(question)?)
    }

    async fn offer_to_hand_back(&mut self, finished: &[FinishWorktreeResponse]) -> Result {
        for (author, worktree) in
            finished.iter().filter_map(|it| it.author.as_ref().zip(it.worktree.as_ref()))
        {
            let label = worktree.label();
            if !self.args.hand_back
                && !self.offers(&format!("Hand {label} back to {author}, to mend it?"))?
            {
                self.report.note(&format!(
                    "`beacon finish {} --hand-back` has {author} mend it.",
                    report::typed(worktree)
                ));
                continue;
            }
            let target = Some(Target { name: worktree.target() });
            let request = HandBackRequest {
                target,
                caller: Some(client::caller()),
                shell: Some(client::shell()),
            };
            match self.context.call_at_length(async |daemon| daemon.hand_back(request).await).await
            {
                Ok(_) => self.report.handed_back(worktree, author),
                Err(error) => self.report.failure(&label, &error),
            }
        }
        Ok(())
    }

    async fn offer_to_discard_siblings(&mut self, finished: &[FinishWorktreeResponse]) -> Result {
        let has_won = |it: &&FinishWorktreeResponse| {
            matches!(it.result(), FinishResult::Landed | FinishResult::PullRequest)
        };
        let mut rest = Vec::from_iter(finished.iter().filter(has_won).flat_map(|it| &it.siblings));
        rest.retain(|sibling| finished.iter().all(|it| target(it) != Some(sibling.target())));
        rest.sort_by_key(|sibling| sibling.target());
        rest.dedup_by_key(|sibling| sibling.target());
        if rest.is_empty() {
            return Ok(());
        }
        let names = Vec::from_iter(rest.iter().map(|sibling| report::typed(sibling))).join(" ");
        if !self.offers(&format!("Stop and discard its siblings, {names}?"))? {
            self.report.note(&format!("`beacon finish {names} --discard` drops its siblings."));
            return Ok(());
        }
        for sibling in rest {
            for session in &sibling.sessions {
                // One that has not stopped is refused next.
                let _ = stop::stop(self.context, session, false, client::caller()).await;
            }
            self.finish(sibling, FinishMethod::Discard).await;
        }
        Ok(())
    }
}

fn target(response: &FinishWorktreeResponse) -> Option<String> {
    response.worktree.as_ref().map(Worktree::target)
}

fn is_about_name(error: &Error) -> bool {
    matches!(error.reason(), Some(Reason::TargetNotFound | Reason::TargetAmbiguous))
}

async fn undo(context: &Context, name: &str) -> Result {
    let target = Some(Target { name: name.to_owned() });
    let request = RestoreWorktreeRequest {
        target,
        caller: Some(client::caller()),
        shell: Some(client::shell()),
    };
    let back =
        context.call_at_length(async |daemon| daemon.restore_worktree(request).await).await?;
    let worktree = back.worktree.unwrap_or_default();
    let line = format!("{} is back in {}.", worktree.label(), worktree.folder);
    context.print_result(
        serde_json::json!({"worktree": json::Worktree::from(&worktree)}),
        text::line(&line),
    );
    Ok(())
}
