// Quickwit's own search and merge, as tantivy4java has them. A JSON request for each line, and a line for its reply.
//
// {"search": URI, "split": its entry in the metastore, "fields": field_mappings, "queries": [QueryAst...]}
//     -> for each query, the numbers of the documents that match, or the text of its error
// {"merge": [PATH...], "into": PATH} -> the number of documents

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.indextables.tantivy4java.split.SplitCacheManager;
import io.indextables.tantivy4java.split.SplitParsedQuery;
import io.indextables.tantivy4java.split.SplitSearcher;
import io.indextables.tantivy4java.split.merge.QuickwitSplit;
import java.util.ArrayList;
import java.util.List;
import java.util.Scanner;
import java.util.Set;

public class Peer {
    static final ObjectMapper JSON = new ObjectMapper();

    static SplitCacheManager.CacheConfig storage() {
        return new SplitCacheManager.CacheConfig("peer")
                .withAwsEndpoint(System.getenv("AWS_ENDPOINT_URL"))
                .withAwsCredentials(System.getenv("AWS_ACCESS_KEY_ID"), System.getenv("AWS_SECRET_ACCESS_KEY"))
                .withAwsRegion("us-east-1")
                .withAwsPathStyleAccess(true);
    }

    static Object matches(SplitSearcher searcher, JsonNode query, int most) {
        try (var result = searcher.search(new SplitParsedQuery(query.toString()), most)) {
            return result.getHits().stream().map(hit -> hit.getDocAddress().getDoc()).sorted().toList();
        } catch (RuntimeException error) {
            return error.getMessage();
        }
    }

    static Object search(SplitCacheManager splits, JsonNode request) {
        JsonNode split = request.get("split"), footer = split.get("footer_offsets");
        int docs = split.get("num_docs").asInt();
        var facts = new QuickwitSplit.SplitMetadata(split.get("split_id").asText(), "peer", 0, "source", "node",
                docs, 0, null, null, 0, "Mature", Set.of(), footer.get("start").asLong(), footer.get("end").asLong(),
                0, 0, "mapping", request.get("fields").toString(), List.of());
        var replies = new ArrayList<Object>();
        try (var searcher = splits.createSplitSearcher(request.get("search").asText(), facts)) {
            for (JsonNode query : request.get("queries"))
                replies.add(matches(searcher, query, docs));
        }
        return replies;
    }

    static Object merge(JsonNode request) {
        var paths = new ArrayList<String>();
        request.get("merge").forEach(path -> paths.add(path.asText()));
        var config = new QuickwitSplit.MergeConfig("peer", "source", "node");
        return QuickwitSplit.mergeSplits(paths, request.get("into").asText(), config).getNumDocs();
    }

    public static void main(String[] arguments) throws Exception {
        try (var splits = SplitCacheManager.getInstance(storage()); var lines = new Scanner(System.in, "UTF-8")) {
            while (lines.hasNextLine()) {
                JsonNode request = JSON.readTree(lines.nextLine());
                Object reply = request.has("merge") ? merge(request) : search(splits, request);
                System.out.println("reply " + JSON.writeValueAsString(reply));
            }
        }
    }
}
