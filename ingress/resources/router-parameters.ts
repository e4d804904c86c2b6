import * as z from 'zod'
import { envelope } from './common.ts'

export const routerParameters = z.strictObject({
  ...envelope,
  kind: z.literal('RouterParameters'),
  spec: z.strictObject({ replicas: z.int().min(0).optional() }).prefault({}),
})

export type RouterParameters = z.output<typeof routerParameters>
