import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { defineConfig, type Plugin } from "vite";

function gzipAll(folder: string): void {
  for (const path of readdirSync(folder).map((name) => join(folder, name))) {
    if (statSync(path).isDirectory()) gzipAll(path);
    else writeFileSync(`${path}.gz`, gzipSync(readFileSync(path), { level: 9 }));
  }
}

/** The program holds each file in both forms, so that it compresses nothing while it serves. */
const gzip: Plugin = { name: "gzip", writeBundle: ({ dir = "dist" }) => gzipAll(dir) };

export default defineConfig({
  plugins: [gzip],
  // Relative URLs let the page work through any forwarded port, or under a proxy's prefix.
  base: "./",
  // The Content-Security-Policy allows no data: URLs.
  build: { assetsInlineLimit: 0, modulePreload: false, reportCompressedSize: false },
});
