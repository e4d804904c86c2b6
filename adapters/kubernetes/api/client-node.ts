// Imported on first use. Naming the one export here lets the bundler leave out the rest of the library.
export { KubeConfig } from '@kubernetes/client-node'
