import { defineConfig } from "vite";

export default defineConfig({
  // Relative URLs let the page work through any forwarded port, or under a proxy's prefix.
  base: "./",
  // The Content-Security-Policy allows no data: URLs.
  build: { assetsInlineLimit: 0, modulePreload: false, reportCompressedSize: false },
});
