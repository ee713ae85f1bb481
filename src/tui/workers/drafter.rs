//! One draft at a time from the language model, away from both the screen and the engine.

use tokio::{runtime::Handle, task::JoinHandle};

use super::EventSender;
use crate::{
    desk::{ARTICLES_SHOWN, Basis, Desk, KeptLibrary},
    suggest::Engine,
    tui::{DraftNews, DraftOrder, EngineReport, Event},
};

/// A draft that is being written. Dropping it hangs up on the server.
pub struct Writing(JoinHandle<()>);

impl Drop for Writing {
    fn drop(&mut self) {
        self.0.abort();
    }
}

pub fn start(
    order: DraftOrder,
    desk: &Desk,
    engine: &Engine,
    library: &mut Option<KeptLibrary>,
    runtime: &Handle,
    outlet: EventSender,
) -> Writing {
    let DraftOrder { serial, request, wish } = order;
    let drafter = desk.drafter();
    let brief = runtime.block_on(async {
        let articles = desk.articles_for(engine, library, &request, ARTICLES_SHOWN).await?;
        drafter.brief(engine, &request, &articles, &wish).await
    });
    Writing(runtime.spawn(async move {
        let tell = |news| drop(outlet.send(Event::Engine(EngineReport::Drafting(serial, news))));
        let drafted = async {
            drafter.write(request.id, &brief?, |text| tell(DraftNews::Written(text))).await
        };
        tell(match drafted.await {
            Ok(drafted) => DraftNews::Done(Box::new(Basis::from(&drafted))),
            Err(error) => DraftNews::Failed(error.to_string()),
        });
    }))
}
