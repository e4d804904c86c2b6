import * as z from 'zod'
import { findRunaway } from '../dtab/check.ts'
import { DTAB_NAME, LONGEST_DTAB_NAME } from '../dtab/name.ts'
import { DtabSyntaxError, parseDtab } from '../dtab/parse.ts'
import type { Dentry } from '../dtab/syntax.ts'
import { envelope, type Metadata } from './common.ts'
import type { Mapping } from './document.ts'
import { POLICY_VERSION } from './policy.ts'

export const MAX_DTAB_LENGTH = 512 * 1024

/** namerd calls this a namespace, and allows slashes in it. */
export const dtabName = z
  .string()
  .max(LONGEST_DTAB_NAME)
  .regex(DTAB_NAME, 'use letters, digits, "_", "-", "." and "/", and start with a letter or digit')

function readDentries({ text }: { text: string }, context: z.RefinementCtx): { dentries: readonly Dentry[] } {
  const refuse = (message: string): never => {
    context.addIssue({ code: 'custom', path: ['text'], message })
    return z.NEVER
  }
  try {
    const dentries = parseDtab(text)
    const runaway = findRunaway(dentries)
    return runaway ? refuse(`line ${runaway.line}: ${runaway.message}`) : { dentries }
  } catch (error) {
    if (error instanceof DtabSyntaxError) return refuse(error.message)
    throw error
  }
}

/** A dtab in the shape of an object, so that it can be applied, exported and rolled back with the rest. */
export const dtab = z.strictObject({
  ...envelope,
  kind: z.literal('Dtab'),
  metadata: z.strictObject({ name: dtabName }).transform(({ name }): Metadata => ({ name, namespace: '' })),
  spec: z.strictObject({ text: z.string().max(MAX_DTAB_LENGTH) }).transform(readDentries),
})

export type Dtab = z.output<typeof dtab>

export function dtabDocument(name: string, text: string): Mapping {
  return { apiVersion: POLICY_VERSION, kind: 'Dtab', metadata: { name }, spec: { text } }
}
