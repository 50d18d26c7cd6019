// The first import of a module worker. pywb starts its own script by importScripts, which such a worker lacks.
import "../wombatWorkers.js";

// A worker that is made from a blob has its page's address in replay as its fragment.
const address = location.protocol === "blob:" ? decodeURIComponent(location.hash.slice(1)) : location.href;
const [, prefix, timestamp, originalURL] = address.match(/^(.*?\/)(\d*)[a-z]+_\/(https?:.*)/);
new self.WBWombat({ prefix, prefixMod: `${prefix}${timestamp}wkrf_/`, originalURL });
