// The values that a pod's environment and volumes can refer to.

import { availableParallelism, totalmem } from 'node:os'
import { NODE_ADDRESS } from '../support/addresses.ts'
import { NODE_NAME } from './settings.ts'

const UNITS = { m: 1e-3, '': 1, k: 1e3, M: 1e6, G: 1e9, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30 }

/** The entries of a Secret or ConfigMap. Throws if it is missing, unless it is optional. */
export function dataOf({ node, manifest }, kind: 'Secret' | 'ConfigMap', { name, optional }): Record<string, Buffer> {
  const object = (kind === 'Secret' ? node.secrets : node.configMaps).get(`${manifest.metadata.namespace}/${name}`)
  if (!object && !optional) throw new Error(`${kind} ${name} not found`)
  const decode = (data = {}, encoding) => Object.entries(data).map(([key, text]) => [key, Buffer.from(text, encoding)])
  const encoding = kind === 'Secret' ? 'base64' : 'utf8'
  return Object.fromEntries([...decode(object?.data, encoding), ...decode(object?.binaryData, 'base64')])
}

export function entryOf(pod, kind: 'Secret' | 'ConfigMap', { name, key, optional }): Buffer | undefined {
  const value = dataOf(pod, kind, { name, optional })[key]
  if (!value && !optional) throw new Error(`${kind} ${name} has no key ${key}`)
  return value
}

/** The downward API. */
export function fieldOf(pod, { fieldRef, resourceFieldRef }, container?): string {
  return fieldRef ? podField(pod, fieldRef.fieldPath) : resourceField(pod, resourceFieldRef, container)
}

function podField({ manifest: { metadata, spec }, network }, path: string): string {
  const status = { podIP: network.address, podIPs: network.address, hostIP: NODE_ADDRESS, hostIPs: NODE_ADDRESS }
  const [, part, field, key] = /^(\w+)\.(\w+)(?:\['(.*)'\])?$/.exec(path)
  const value = { metadata, spec: { ...spec, nodeName: NODE_NAME }, status }[part][field] ?? {}
  if (key) return value[key] ?? ''
  if (typeof value === 'string') return value
  return Object.entries(value)
    .map(([name, text]) => `${name}=${JSON.stringify(text)}`)
    .join('\n')
}

function resourceField({ manifest }, { containerName, resource, divisor }, container): string {
  const { resources } = manifest.spec.containers.find(({ name }) => name === containerName) ?? container
  const [bound, name] = resource.split('.')
  const unset = bound === 'limits' ? { cpu: availableParallelism(), memory: totalmem() }[name] : 0
  return String(Math.ceil(quantity(resources?.[bound]?.[name] ?? unset) / (quantity(divisor ?? 1) || 1)))
}

function quantity(text: string | number): number {
  const [, number, unit] = /^([\d.]+)(\w*)$/.exec(String(text))
  return Number(number) * UNITS[unit]
}
