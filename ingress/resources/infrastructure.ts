// The fields that only provisioning reads. Routing leaves them unparsed, so that a mistake in one stops no route.

import * as z from 'zod'
import type { Gateway, GatewayClass } from './gateway.ts'

const stringMap = z.record(z.string(), z.string()).default({})

const parametersRef = z.object({
  group: z.string(),
  kind: z.string(),
  name: z.string(),
  namespace: z.string().optional(),
})

const infrastructure = z
  .object({ labels: stringMap, annotations: stringMap, parametersRef: parametersRef.optional() })
  .prefault({})

const address = z.object({
  type: z.string().default('IPAddress'),
  value: z.string().default(''),
  // To pass over it would make public what was meant to stay inside the cluster.
  routability: z.literal('', "not supported; remove it, and set the Service's type in RouterParameters").optional(),
})

const addresses = z.array(address).default([])

export type ParametersRef = z.output<typeof parametersRef>
export type Infrastructure = z.output<typeof infrastructure>
export type RequestedAddress = z.output<typeof addresses>[number]

/** What is wrong, naming the field. */
export interface Fault {
  readonly fault: string
}

export function infrastructureOf({ spec }: Gateway): Infrastructure | Fault {
  return read(infrastructure, spec.infrastructure, 'spec.infrastructure')
}

export function addressesOf({ spec }: Gateway): RequestedAddress[] | Fault {
  return read(addresses, spec.addresses, 'spec.addresses')
}

export function parametersRefOf({ spec }: GatewayClass): ParametersRef | Fault | undefined {
  return read(parametersRef.optional(), spec.parametersRef, 'spec.parametersRef')
}

function read<T>(schema: z.ZodType<T>, value: unknown, field: string): T | Fault {
  const result = schema.safeParse(value)
  if (result.success) return result.data
  const issues = result.error.issues.map(({ path, message }) => `${[field, ...path].join('.')}: ${message}`)
  return { fault: issues.join('; ') }
}
