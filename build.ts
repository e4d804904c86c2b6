import { chmod } from 'node:fs/promises'
import { build, type Plugin } from 'rolldown'

const KUBERNETES_CLIENT = /@kubernetes[\\/]client-node[\\/]/

/** Only its KubeConfig is used. Its HTTP client is most of its weight, and serves only its generated APIs. */
const withoutKubernetesApis: Plugin = {
  name: 'without-kubernetes-apis',
  resolveId: (source, importer = '') => (source === 'undici' && KUBERNETES_CLIENT.test(importer) ? '\0undici' : null),
  load: (id) => (id === '\0undici' ? 'export let Agent, ProxyAgent, fetch' : null),
  transform: (_, id) => (KUBERNETES_CLIENT.test(id) ? { moduleSideEffects: false } : null),
}

// Bundled, the CLI starts several times sooner and in less memory than it does from node_modules.
await build({
  input: 'cli/fairlead.ts',
  platform: 'node',
  plugins: [withoutKubernetesApis],
  output: {
    dir: 'dist',
    cleanDir: true,
    chunkFileNames: 'chunks/[name]-[hash].js',
    postBanner: ({ isEntry }) => (isEntry ? '#!/usr/bin/env node' : ''),
    // V8 keeps every module's source in memory. Names stay, so stack traces still read well.
    minify: { compress: false, mangle: false },
  },
})
await chmod('dist/fairlead.js', 0o755)
