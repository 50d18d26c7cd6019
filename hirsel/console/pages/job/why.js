// What happened to an address in this job, or would, and which rule decided.

import { h, update } from "../../core/dom.js";
import { button } from "../../parts/buttons.js";
import { openDialog } from "../../parts/dialog.js";
import { textField } from "../../parts/fields.js";
import { form } from "../../parts/form.js";
import { remark } from "../../parts/remedies.js";
import { loaded } from "../../parts/states.js";

export function whyButton(view, url, signal) {
  const open = () =>
    openDialog(
      "Why?",
      h(
        "div.stack",
        h("p.url", h("strong", url)),
        loaded(signal, (until) => answer(view, url, until)),
      ),
    );
  return button("Why?", open, { style: "small plain", label: `Why: ${url}` });
}

export function askWhyButton(view, signal) {
  return button("Look up an address…", () => {
    const result = h("div", { role: "status" });
    const field = textField("url", "Address", {
      type: "url",
      required: true,
      hint: "See whether it was captured and, if it was not, which rule kept it out.",
    });
    const onSubmit = async ({ url }) => update(result, await answer(view, url, signal));
    openDialog(
      "Look up an address",
      h("div.stack", form(field, { submit: "Look up", onSubmit, isTrivial: true }), result),
    );
  });
}

async function answer(view, url, signal) {
  const { remarks } = await view.get("why", { url }, signal);
  return h(
    "div.stack.tight",
    remarks.map((each) => h("p.url", remark(each, view.job.id))),
  );
}
