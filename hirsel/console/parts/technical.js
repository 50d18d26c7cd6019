// Text that only whoever runs the server can act on. It is folded away, below a sentence that anyone can read.

import { h } from "../core/dom.js";

export function technical(...texts) {
  return h(
    "details",
    h("summary", "Technical details"),
    h(
      "div.stack.tight",
      texts.map((text) => text && h("pre", text)),
    ),
  );
}
