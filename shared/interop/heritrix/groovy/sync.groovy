// Replaces the rule and the sheets of the last sync with those for given.seeds.
import org.archive.crawler.prefetch.QuotaEnforcer
import org.archive.modules.CrawlURI
import org.archive.modules.deciderules.DecideResult
import org.archive.modules.deciderules.DecideRule
import org.archive.modules.deciderules.surt.SurtPrefixedDecideRule
import org.archive.net.UURIFactory
import org.archive.util.SurtPrefixSet

class W3actDecideRule extends DecideRule {
    SurtPrefixSet inside = new SurtPrefixSet()
    SurtPrefixSet implied = new SurtPrefixSet() // what Heritrix would take a seed to cover
    Set<String> pages = new HashSet<>()
    Set<String> linkingPages = new HashSet<>()

    protected DecideResult innerDecide(CrawlURI uri) {
        String surt = SurtPrefixSet.getCandidateSurt(uri.getUURI())
        String via = uri.getVia() == null ? null : SurtPrefixSet.getCandidateSurt(uri.getVia())
        if (pages.contains(surt) || linkingPages.contains(via) || inside.containsPrefixOf(surt)) {
            return DecideResult.ACCEPT
        }
        // Later rules still accept embeds, redirects and robots.txt.
        return !uri.isSeed() && implied.containsPrefixOf(surt) ? DecideResult.REJECT : DecideResult.NONE
    }
}

def surtOf = { url -> SurtPrefixSet.getCandidateSurt(UURIFactory.getInstance(url)) }
def prefixesOf = { seed ->
    if (seed.covers != 'subdomains') return [surtOf(seed.url.split('[?]')[0])]
    def domain = surtOf("http://${seed.domain}/".toString()).takeBefore(')')
    domain.endsWith(',') ? [domain] : [domain + ')', domain + ':'] // an address has no subdomains
}

def overlays = appCtx.getBean('sheetOverlaysManager')
def enforcer = appCtx.getBeanNamesForType(QuotaEnforcer).find()
def sheetFor = { seed ->
    def robots = seed.ignore_robots ? 'ignore' : 'obey'
    long kilobytes = seed.max_bytes ? (seed.max_bytes as long).intdiv(1024) : -1
    def name = "w3act-$robots-$kilobytes".toString()
    if (!overlays.sheetsByName.containsKey(name)) {
        overlays.putSheetOverlay(name, 'metadata.robotsPolicyName', robots)
        if (enforcer) overlays.putSheetOverlay(name, enforcer + '.serverMaxSuccessKb', kilobytes)
    }
    name
}

def rule = new W3actDecideRule()
rule.comment = 'W3ACT'
def sheets = [:], refused = []
given.seeds.each { seed ->
    try {
        def prefixes = prefixesOf(seed)
        if (seed.covers in ['prefix', 'subdomains']) prefixes.each { rule.inside.add(it) }
        if (seed.covers == 'plus1') rule.linkingPages << surtOf(seed.url)
        rule.pages << surtOf(seed.url)
        rule.implied.add(SurtPrefixSet.prefixFromPlainForceHttp(seed.url))
        prefixes.each { sheets[it] = sheetFor(seed) }
    } catch (IOException unreadable) {
        refused << seed.url
    }
}

// The new ones first, so that no URL is fetched while its prefix has no settings.
def before = overlays.sheetsNamesBySurt.collectEntries { prefix, names ->
    [prefix, names.findAll { it.startsWith('w3act-') }]
}
sheets.each { prefix, name -> if (!before[prefix]?.contains(name)) overlays.addSurtAssociation(prefix, name) }
before.each { prefix, names -> (names - sheets[prefix]).each { overlays.removeSurtAssociation(prefix, it) } }

def scope = appCtx.getBean('scope')
def rules = scope.rules.findAll { it.comment != 'W3ACT' }
int accepting = rules.findIndexOf { it instanceof SurtPrefixedDecideRule && it.decision == DecideResult.ACCEPT }
rules.add(Math.min(Math.max(accepting, 0) + 1, rules.size()), rule)
scope.rules = rules

rawOut.println new org.json.JSONObject([refused: refused, quotas: enforcer != null])
