import { API_SERVICE_ADDRESS } from '../support/addresses.ts'
import { dataOf, entryOf, fieldOf } from './references.ts'

type Environment = Record<string, string>

/** A container's variables. Throws while something that they refer to is missing. */
export function environmentOf(pod, container): Environment {
  const variables = { KUBERNETES_SERVICE_HOST: API_SERVICE_ADDRESS, KUBERNETES_SERVICE_PORT: '443' }
  for (const { prefix = '', secretRef, configMapRef } of container.envFrom ?? []) {
    const data = secretRef ? dataOf(pod, 'Secret', secretRef) : dataOf(pod, 'ConfigMap', configMapRef)
    for (const [key, value] of Object.entries(data)) variables[prefix + key] = value.toString()
  }
  for (const { name, value = '', valueFrom } of container.env ?? []) {
    const text = valueFrom ? resolve(pod, container, valueFrom) : expand(value, variables)
    if (text !== undefined) variables[name] = text
  }
  return variables
}

function resolve(pod, container, source): string | undefined {
  if (source.secretKeyRef) return entryOf(pod, 'Secret', source.secretKeyRef)?.toString()
  if (source.configMapKeyRef) return entryOf(pod, 'ConfigMap', source.configMapKeyRef)?.toString()
  return fieldOf(pod, source, container)
}

/** Replaces `$(NAME)`, where there is such a variable, and `$$`. */
export function expand(text: string, variables: Environment): string {
  return text.replace(/\$\$|\$\(([^)]*)\)/g, (whole, name) => (whole === '$$' ? '$' : (variables[name] ?? whole)))
}
