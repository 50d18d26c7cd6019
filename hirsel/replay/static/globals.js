// Every replayed module imports these in place of the real globals, so that it sees its site's address.
const real = (0, eval)("this");
const seen = (name) => real._wb_wombat?.local_init?.(name) || real[name];

export const window = seen("window"), self = seen("self"), document = seen("document"), location = seen("location");
export const top = seen("top"), parent = seen("parent"), frames = seen("frames"), opener = seen("opener");
export const globalThis = window ?? real;

// Makes `import.meta` report the site's URLs. `modules` is the prefix of a module's URL in replay.
export function describe(meta, url, modules) {
  const { resolve } = meta;
  meta.url = url;
  meta.resolve = (specifier) => {
    const found = resolve(/^(\.{0,2}\/|https?:)/i.test(specifier) ? modules + new URL(specifier, url) : specifier);
    return found.startsWith(modules) ? found.slice(modules.length) : found;
  };
}
