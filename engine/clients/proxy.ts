import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { BlockList, isIP } from "node:net";
import { HttpsProxyAgent } from "https-proxy-agent";
import { SocksProxyAgent } from "socks-proxy-agent";

/** Just under the five seconds after which many servers close an idle connection. */
const IDLE_MS = 4000;

/** The host without the brackets that an IPv6 address has in a URL. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

function inRange(host: string, address: string, bits: number): boolean {
  const family = isIP(host);
  if (!family || family !== isIP(address) || bits > (family === 4 ? 32 : 128)) return false;
  const type = family === 4 ? "ipv4" : "ipv6";
  const range = new BlockList();
  range.addSubnet(address, bits, type);
  return range.check(host, type);
}

/** Whether one entry of NO_PROXY covers a URL: `*`, a range, or a name with its subdomains. */
function exempts(entry: string, url: URL): boolean {
  const host = hostOf(url);
  const [, address, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (address) return inRange(host, address, Number(bits));
  const [, name = entry, port] = /^(\[.+\]|[^:]+):(\d+)$/.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  if (/^\*?\./.test(name)) return host.endsWith(name.replace("*", ""));
  return ["*", host, url.hostname].includes(name) || host.endsWith(`.${name}`);
}

/** The proxy that a Go program, and so Terraform, would take from this environment. */
export function proxyFor(url: URL, env: NodeJS.ProcessEnv): string | undefined {
  const read = (name: string): string => env[name.toUpperCase()] || env[name] || "";
  const proxy = read(url.protocol === "https:" ? "https_proxy" : "http_proxy");
  if (!proxy || /^(127(\.\d+){3}|localhost|::1)$/.test(hostOf(url))) return undefined;
  const entries = read("no_proxy")
    .toLowerCase()
    .match(/[^\s,]+/g);
  if (entries?.some((entry) => exempts(entry, url))) return undefined;
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}

/** Keeps connections open. `signal` closes those to a proxy, which no request owns until it answers. */
export function agentFor(url: URL, proxy?: string, signal?: AbortSignal): HttpAgent {
  if (!proxy) {
    const Agent = url.protocol === "https:" ? HttpsAgent : HttpAgent;
    return new Agent({ keepAlive: true, timeout: IDLE_MS });
  }
  if (!URL.canParse(proxy)) throw new Error("the proxy's address is not a URL");
  if (!proxy.startsWith("socks")) return new HttpsProxyAgent(proxy, { keepAlive: true, signal });
  // Go lets the proxy look names up, which this library does only for socks5h.
  return new SocksProxyAgent(proxy.replace(/^socks5:/, "socks5h:"), { keepAlive: true });
}
