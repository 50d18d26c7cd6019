// The parts of a page's login form, by brozzler's rule, which here also takes fields that no <form> holds.
// On a page that the operator has `named`, there may be more text fields. With no form, `opener` may show one.
// Some sites ask in two steps: the "first" has the user's name alone, and the "second" the password.
([named, step]) => {
  const within = (root, selector) => [
    ...root.querySelectorAll(selector),
    ...[...root.querySelectorAll("*")].flatMap((each) => (each.shadowRoot ? within(each.shadowRoot, selector) : [])),
  ];
  const shown = (root, selector) => within(root, selector).filter((each) => each.checkVisibility() && !each.disabled);
  const words = (each) => (each.innerText || each.value || each.ariaLabel || "").trim();
  const marks = (each) => ["name", "id", "class", "src", "alt"].map((name) => each.getAttribute(name)).join(" ");
  const isCaptcha = (each) => /captcha|security.?code|verif(y|ication).?code/i.test(marks(each));
  const textsIn = (box) => shown(box, "input").filter((each) => ["text", "email"].includes(each.type));
  const buttonsIn = (box) => within(box, "button, input[type=submit], input[type=image], input[type=button], [role=button]");
  const above = (each) => each.parentElement || each.getRootNode().host;
  const leadsIn = /(log|sign)[- ]?[io]n|submit|continue|next|enter|anmelden|connexion/i;

  const boxOf = (field, isWhole) => {
    let box = field.form || above(field);
    while (!field.form && above(box) && !(isWhole(box) && buttonsIn(box).length)) box = above(box);
    return box;
  };
  const buttonOf = (box) => {
    const buttons = buttonsIn(box).filter((each) => each.checkVisibility());
    const submits = buttons.filter((each) => each.form && ["submit", "image"].includes(each.type));
    return submits[0] || buttons.find((each) => leadsIn.test(words(each))) || buttons.at(-1);
  };

  if (step === "first") {
    const username = textsIn(document).find((each) => /username/.test(each.autocomplete) || /user|login|identifier/i.test(marks(each)));
    return username ? { username, button: buttonOf(boxOf(username, () => true)) } : {};
  }
  for (const password of shown(document, "input[type=password]")) {
    if (step === "second") return { password, button: buttonOf(boxOf(password, () => true)) };
    const box = boxOf(password, (each) => textsIn(each).length);
    const answer = textsIn(box).find(isCaptcha);
    const texts = textsIn(box).filter((each) => each !== answer);
    const method = password.form && password.form.getAttribute("method");
    if (shown(box, "input[type=password]").length !== 1 || !texts.length) continue;
    if (!named && (texts.length !== 1 || (method && method.toLowerCase() !== "post"))) continue;
    return {
      password,
      username: texts.find((each) => /user|login|e-?mail|account/i.test(marks(each))) || texts[0],
      answer,
      picture: answer && (shown(box, "img, canvas").find(isCaptcha) || shown(box, "img, canvas")[0]),
      button: buttonOf(box),
    };
  }
  return { opener: shown(document, "a, button, [role=button]").find((each) => /^(log|sign)[- ]?in$/i.test(words(each))) };
}
