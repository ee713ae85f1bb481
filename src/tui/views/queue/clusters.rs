//! The kinds of past case that the request resembles: its cluster posteriors, in plain words.

use ratatui::{
    layout::Rect,
    style::Style,
    text::{Line, Span},
};

use crate::{
    document::{bar, percent},
    records::Method,
    suggest::{Centroid, Posterior},
    tui::{App, page::fit, widgets::Canvas},
};

/// A cluster's cases are routine or familiar from these precisions of its best method.
const ROUTINE: f32 = 0.75;
const FAMILIAR: f32 = 0.4;
/// Methods this close in precision do equally well.
const CLOSE: f32 = 0.1;
const WORDS_WIDTH: usize = 31;
/// From this width on, a cluster's words and its bar share a row.
const ONE_ROW: usize = 48;

/// What a cluster's cases are like, told by how the methods fared on them.
pub fn kind_of_case(centroid: &[Option<Centroid>; 4]) -> &'static str {
    let best = |methods: [Method; 2]| {
        let present = methods.into_iter().filter_map(|method| centroid[method.index()]);
        present.map(|it| it.outcome.precision).fold(0.0, f32::max)
    };
    let whole = best([Method::DocRet, Method::DocPred]);
    let composed = best([Method::SentPred, Method::SentHybrid]);
    let [by_whole, by_composed, by_either] = match whole.max(composed) {
        ROUTINE.. => [
            "Routine: a past reply fits",
            "Routine: stock sentences fit",
            "Routine: most methods fit",
        ],
        FAMILIAR.. => [
            "Familiar: edit a past reply",
            "Familiar: edit stock sentences",
            "Familiar: expect some editing",
        ],
        _ => return "Unusual: expect to write",
    };
    match whole - composed {
        CLOSE.. => by_whole,
        lead if lead <= -CLOSE => by_composed,
        _ => by_either,
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect, app: &App) {
    let inside = canvas.pane(area, "Kind of case", "by cluster");
    let Some(suggestion) = app.current.as_ref().and_then(|one| one.suggestion.as_ref()) else {
        return;
    };
    if suggestion.clusters.is_empty() {
        return canvas.text(inside, "Too little history to estimate yet.", app.theme.faint);
    }
    let width = usize::from(inside.width);
    let rows = |Posterior { id, posterior, centroid, .. }: &Posterior| {
        let figures = |width: usize| {
            vec![
                Span::styled(fit(&format!("no. {id}"), 7), app.theme.faint),
                Span::styled(bar(*posterior, width.saturating_sub(12)), app.theme.accent),
                Span::raw(format!("{:>5}", percent(*posterior))),
            ]
        };
        // Clusters go by confidences alone, so with no good match they say little of this request.
        let style = if suggestion.is_no_match() { app.theme.faint } else { Style::new() };
        let words = Span::styled(fit(kind_of_case(centroid), WORDS_WIDTH), style);
        match width {
            ONE_ROW.. => vec![Line::from([vec![words], figures(width - WORDS_WIDTH)].concat())],
            _ => vec![Line::from(words), Line::from(figures(width))],
        }
    };
    let likely = suggestion.clusters.iter().take_while(|cluster| cluster.posterior >= 0.005);
    canvas.rows(inside, likely.flat_map(rows).take(inside.height.into()).collect());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Overlap;

    #[test]
    fn a_cluster_is_named_by_what_works_there() {
        let kind = |precisions: [f32; 4]| {
            kind_of_case(&precisions.map(|precision| {
                Some(Centroid { confidence: 0.5, outcome: Overlap { precision, recall: 0.5 } })
            }))
        };
        assert_eq!(kind([0.3, 0.9, 0.5, 0.5]), "Routine: a past reply fits");
        assert_eq!(kind([0.8, 0.1, 0.85, 0.5]), "Routine: most methods fit");
        assert_eq!(kind([0.3, 0.2, 0.1, 0.6]), "Familiar: edit stock sentences");
        assert_eq!(kind_of_case(&[None; 4]), "Unusual: expect to write");
    }
}
