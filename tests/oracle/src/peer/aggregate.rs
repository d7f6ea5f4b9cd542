//! tantivy's aggregations, which counts/ must agree with.

use tantivy::aggregation::{AggContextParams, AggregationCollector, AggregationLimitsGuard};
use tantivy::Index;

use crate::search::Search;
use crate::Result;

/// For each pair of a query and a request in JSON, a line with the result.
pub fn print(index: &Index, operands: &[&str], text: &mut Vec<u8>) -> Result<()> {
    let search = Search::new(index)?;
    let searcher = index.reader()?.searcher();
    for pair in operands.chunks(2) {
        let [query, request] = pair else {
            return Err("each query needs a request".into());
        };
        let limits = AggregationLimitsGuard::new(Some(u64::MAX), Some(u32::MAX));
        let context = AggContextParams::new(limits, index.tokenizers().clone());
        let collector = AggregationCollector::from_aggs(serde_json::from_str(request)?, context);
        serde_json::to_writer(&mut *text, &searcher.search(&search.parse(query)?, &collector)?)?;
        text.push(b'\n');
    }
    Ok(())
}
