"""Words that the console never shows. Every console test watches for them, in all text that reaches the page."""

import json
import re

from tests.support.running import ROOT

_JOB_KEYS = sorted(set(re.findall(r'"([a-z]+_[a-z_]+)": \{', (ROOT / "schemas/job.schema.json").read_text())))

COMMANDS = r"\bhirsel [a-z]+|\bmake [a-z]+`|(?<![\w/.=-])--[a-z]{2}"
VARIABLES = r"HIRSEL_[A-Z]"
NAMES = rf"(?<![\w/.=?&-])({'|'.join(_JOB_KEYS)})\b|[a-z]\[\d+\]|\bpath [A-Z]+\b|\b(substring|regex|ssurt): "
LAUNCH = r"\b[Ll]aunch(es|ed)?\b"
IDS = r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[Bb]lock \d+\b(?![./:])"

# A `pre` holds someone else's text, such as a parked message. Only an operator is told the server's variables.
WATCH = """
const [jargon, variables] = %s.map((source) => new RegExp(source));
new MutationObserver((changes) => {
  const isOperator = !/, (viewer|curator)/.test(document.querySelector(".account p")?.textContent ?? "");
  for (const root of changes.flatMap((change) => [...change.addedNodes])) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let node = root; node; node = walker.nextNode()) {
      if (node.nodeType != Node.TEXT_NODE || node.parentElement?.closest("pre, textarea, script")) continue;
      if (jargon.test(node.data) || (!isOperator && variables.test(node.data)))
        reportError(new Error(`Jargon at ${location.hash}: ${node.data}`));
    }
  }
}).observe(document, { childList: true, subtree: true });
""" % json.dumps(["|".join((COMMANDS, NAMES, LAUNCH, IDS, "`")), VARIABLES])  # noqa: UP031
