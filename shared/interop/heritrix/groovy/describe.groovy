// The job's scope and metadata. Changes nothing.
import org.archive.modules.deciderules.DecideResult
import org.archive.modules.deciderules.surt.SurtPrefixedDecideRule

def rules = appCtx.getBean('scope').rules
def synced = rules.findAll { it.comment == 'W3ACT' }
def accepting = rules.findAll { it instanceof SurtPrefixedDecideRule && it.decision == DecideResult.ACCEPT }
def fields = ['jobName', 'description', 'operator', 'operatorContactUrl', 'operatorFrom', 'organization',
              'audience', 'userAgent', 'robotsPolicyName']

rawOut.println new org.json.JSONObject([
    surts: (accepting.collectMany { it.surtPrefixes.toList() } + synced.collectMany { it.inside.toList() }).toSet(),
    rules: rules.collect { rule ->
        def decision = rule.hasProperty('decision') ? rule.decision : null
        [rule.class.simpleName, decision, rule.enabled ? null : 'disabled', rule.comment].findAll().join(' ')
    },
    metadata: fields.collectEntries { [it, appCtx.getBean('metadata')[it]] },
])
