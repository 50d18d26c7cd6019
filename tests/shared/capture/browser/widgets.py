"""Pages with each kind of control, and the paths that a reader of each would request. No label is in English."""

SCRIPT = """<!doctype html><meta charset=utf-8><body><script>
const load = async (box, name) => (box.textContent = await (await fetch('/data/' + name)).text());
const append = async (box, name) => load(box.appendChild(document.createElement('p')), name);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
</script>"""

WIDGETS = {
    "closed shadow root, by cursor": (
        """<div id=host></div><script>let n = 1; const root = host.attachShadow({mode: 'closed'});
        root.innerHTML = '<div></div><span style="cursor:pointer">もっと見る</span>';
        root.addEventListener('click', ({target}) => {
            if (target.localName == 'span' && n < 5) append(root.firstChild, 'shadow-' + ++n) })</script>""",
        [f"shadow-{n}" for n in range(2, 6)],
    ),
    "a delegated listener, with no cursor, and a link that is a script": (
        """<div data-src=large><img width=50 height=50></div><p id=o></p>
        <a href="javascript:void load(o, 'by-address')">Więcej</a>
        <script>document.addEventListener('click', ({target}) =>
            target.closest('[data-src]') && load(o, target.closest('[data-src]').dataset.src))</script>""",
        ["large", "by-address"],
    ),
    "frame": (
        """<iframe srcdoc="<button onclick='n < 3 && parent.framed(o, ++n)'>Далее</button><p id=o></p>
        <script>n = 0; Array.prototype.toJSON = () => 'as in old libraries'</script>"></iframe>
        <script>framed = (box, n) => load(box, 'framed-' + n)</script>""",
        ["framed-1", "framed-2", "framed-3"],
    ),
    "menus under the pointer": (
        """<style>#css button {display: none} #css:hover button {display: block}</style>
        <div id=css>Menú<button onclick="load(o, 'by-css')">Uno</button></div><div id=js>Menü</div><p id=o></p>
        <script>js.addEventListener('mouseenter', () => js.children.length ||
            js.append(make('b', {textContent: 'Eins', onclick: () => load(o, 'by-script')})))</script>""",
        ["by-css", "by-script"],
    ),
    "a pager under each tab": (
        """<b role=tab onclick="show('a', 1)">Α</b><b role=tab onclick="show('b', 1)">Β</b><p id=o></p>
        <button onclick="at < 4 && show(tab, at + 1)">Επόμενη</button>
        <script>const show = (t, n) => load(o, `tab-${tab = t}-${at = n}`); show('a', 1)</script>""",
        [f"tab-{tab}-{n}" for tab in "ab" for n in range(1, 5)],
    ),
    "a dialog for each row of each page, with a tab in it": (
        """<ul id=list></ul><a href=# class=next id=on>Nesaf</a><dialog id=box></dialog><script>let at = 0;
        (on.onclick = () => { if (at == 3) return false; at++; list.replaceChildren(...[1, 2].map(n => {
            const row = make('li', {textContent: `Rhes ${at}.${n} `}), name = `row-${at}-${n}`;
            row.append(make('button', {textContent: 'Manylion', async onclick() {
                await load(box, name); box.showModal();
                box.append(make('b', {role: 'tab', textContent: 'Hanes', onclick: () => append(box, name + '-tab')}));
            }})); return row })); return false })()</script>""",
        [f"row-{page}-{n}{tab}" for page in (1, 2, 3) for n in (1, 2) for tab in ("", "-tab")],
    ),
    "a slide that loads when its transition ends": (
        """<p id=o style="transition: margin 1.5s"></p><button class=next>Seuraava</button><script>let n = 0;
        document.querySelector('button').onclick = () => n < 3 && (o.style.marginLeft = ++n + 'px');
        o.ontransitionend = () => load(o, 'slide-' + n)</script>""",
        [f"slide-{n}" for n in (1, 2, 3)],
    ),
    "dropdowns that depend on each other": (
        """<select id=a><option>-<option>x<option>y</select><select id=b></select><p id=o></p><script>
        a.onchange = () => b.innerHTML = `<option>-<option>${a.value}1<option>${a.value}2`;
        b.onchange = () => load(o, 'chosen-' + b.value)</script>""",
        ["chosen-x1", "chosen-x2", "chosen-y1", "chosen-y2"],
    ),
    "buttons that route or leave": (
        """<main id=m></main><script>const go = to => (history.pushState(0, '', '/routed/' + to), load(m, to));
        (onpopstate = () => m.innerHTML = `<button onclick="go('first')">Første</button>
            <button onclick="location = '/el' + 'sewhere'">Væk</button>
            <button onclick="go('second')">Anden</button>`)()</script>""",
        ["first", "second"],
    ),
    "links that a router handles": (
        """<main id=m></main><script>
        (onpopstate = () => m.innerHTML = [1, 2, 3, 4, 5].map(n => `<a href=/to/Page:${n}>Stran ${n}</a>`))();
        document.addEventListener('click', event => { event.preventDefault();
            history.pushState(0, '', event.target.href); load(m, 'linked-' + location.pathname.at(-1)) })</script>""",
        [f"linked-{n}" for n in range(1, 6)],
    ),
    "a polled scroll position, above a long footer": (
        """<div id=list><p style="height:900px"></div><i id=end>…</i><footer style="height:1700px"></footer><script>
        let n = 0, moved, busy; onscroll = () => moved = true;
        setInterval(async () => { const {top} = end.getBoundingClientRect(), due = moved; moved = false;
            if (!due || busy || n == 3 || top < 0 || top > innerHeight) return;
            busy = true; await append(list, 'polled-' + ++n); list.lastChild.style.height = '90px'; busy = false;
        }, 100)</script>""",
        ["polled-1", "polled-2", "polled-3"],
    ),
    "pictures that load after a pause in view, in a box": (
        """<div id=box style="height:500px; overflow:auto; margin:900px 0"></div>
        <script>const watch = new IntersectionObserver(all => all.forEach(({target, isIntersecting}) => {
            clearTimeout(target.timer);
            if (isIntersecting) target.timer = setTimeout(() => target.src = '/data/paused-' + target.id, 150) }));
        for (const id of [1, 2, 3, 4]) watch.observe(box.appendChild(
            make('img', {id, style: 'display:block; width:9px; height:300px; margin-bottom:400px'})))</script>""",
        [f"paused-{n}" for n in range(1, 5)],
    ),
    "a virtual list with a button on each row": (
        """<div id=box style="height:200px; overflow:auto"><div id=rows style="height:800px; position:relative"></div>
        </div><p id=o></p><script>(box.onscroll = () => { const first = Math.floor(box.scrollTop / 100);
            rows.replaceChildren(...[first, first + 1].map(n => make('button', {textContent: 'Rad ' + n,
                style: `position:absolute; top:${n * 100}px`, onclick: () => load(o, 'virtual-' + n)})))
        })()</script>""",
        [f"virtual-{n}" for n in range(8)],
    ),
}

CALENDAR = """<h2 id=h></h2><div id=days></div><button onclick="show(++month)">Weiter</button><script>let month = 0;
    async function show() { const first = new Date(2030, month, 1);
        const name = `${first.getFullYear()}-${first.getMonth() + 1}`;
        await (await fetch('/month?of=' + name)).text();
        h.textContent = first.toLocaleDateString('de', {month: 'long', year: 'numeric'});
        days.innerHTML = [...Array(28).keys()].map(n => `<a href="/day?m=${month}&d=${n + 1}">${n + 1}</a>`).join('');
        if (month == 9) append(days, 'concert') } show()</script>"""
ENDLESS = """<div id=o></div><button onclick="for (const n of [1, 2, 3]) append(o, 'endless-' + ++at)">Lisää</button>
    <script>at = 0</script>"""
ALIKE = """<script>for (let n = 0; n < 250; n++) document.body.appendChild(make('p', {textContent: 'Riga ' + n}))
    .append(make('button', {textContent: 'Copia', onclick: () => fetch('/same?row=' + n)}))</script>"""
CHOICES = """<form method=post action=/sent><button>Gönder</button></form>
    <form method=post action=/sent id=f></form><b onclick="f.submit()">Tamam</b>
    <button onclick="document.cookie = 'language=tr'; load(o, 'turkish')">Türkçe</button><p id=o></p>"""
PLAIN = "<p>Words <a href=/other>and a link</a><script>document.addEventListener('click', () => {})</script>"
