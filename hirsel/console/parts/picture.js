// Screenshots. An <img> cannot send the token, so the bytes are fetched first.

import { blobAt } from "../core/api.js";
import { fill, h } from "../core/dom.js";

export function picture(place, description, signal, whenMissing = "No picture") {
  const element = h("div.picture", !place && h("span", whenMissing));
  if (!place) return element;
  blobAt(place, signal).then(
    (blob) => {
      const src = URL.createObjectURL(blob);
      const release = () => URL.revokeObjectURL(src);
      fill(element, h("img", { src, alt: description, onload: release, onerror: release }));
    },
    () => fill(element, h("span", whenMissing)),
  );
  return element;
}
