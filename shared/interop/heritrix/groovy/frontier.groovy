// What is waiting: everywhere, or in the queue that given.url would join. Changes nothing.
// With given.status, only what begins with that URL, and its past fetches.
import com.sleepycat.je.CursorConfig
import com.sleepycat.je.DatabaseEntry
import com.sleepycat.je.OperationStatus
import org.archive.modules.CrawlURI
import org.archive.modules.recrawl.PersistOnlineProcessor
import org.archive.modules.recrawl.PersistProcessor
import org.archive.net.UURIFactory

def frontier = job.crawlController.frontier
def asked = given.url ? new CrawlURI(UURIFactory.getInstance(given.url)) : null
def queue = null
if (asked) {
    frontier.sheetOverlaysManager.applyOverlaysTo(asked)
    queue = frontier.getClassKey(asked)
}

// Visits URLs in the order in which they will be fetched, for as long as `visit` says true.
def walk = { visit ->
    def store = frontier.pendingUris
    def cursor = store.pendingUrisDB.openCursor(null, CursorConfig.READ_UNCOMMITTED)
    try {
        def key = new DatabaseEntry((queue ? queue + '\0' : '').getBytes('UTF-8'))
        def value = new DatabaseEntry()
        def found = cursor.getSearchKeyRange(key, value, null)
        for (; found == OperationStatus.SUCCESS; found = cursor.getNext(key, value, null)) {
            if (value.size == 0) continue // the marker at the head of each queue
            def uri = store.crawlUriBinding.entryToObject(value)
            if ((queue && uri.classKey != queue) || !visit(uri)) break
        }
    } finally {
        cursor.close()
    }
}

def answer
if (given.status) {
    def same = [], below = []
    walk { uri ->
        if (uri.URI == asked.URI) same << uri.URI
        if (uri.URI.startsWith(asked.URI) && below.size() < given.limit) below << uri.URI
        same.isEmpty() || below.size() < given.limit
    }
    def history = appCtx.getBeansOfType(PersistOnlineProcessor).values().findResult {
        it.store?.get(PersistProcessor.persistKeyFor(asked.URI))?.get('fetch-history')
    }
    answer = [url: given.url, queue: queue, 'frontier-exact-match': same, 'frontier-startswith-topten': below,
              fetched: (history ?: []).findAll().take(given.limit)]
} else {
    def rows = []
    walk { uri ->
        rows << [uri.classKey, uri.schedulingDirective, uri.precedence, uri.ordinal, uri.pathFromSeed ?: '', uri.URI]
        rows.size() < given.limit
    }
    answer = [pending: rows]
}
rawOut.println new org.json.JSONObject(answer)
