import { readdirSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { crdFiles } from '../../deploy/generate-crds.ts'

test('the CRDs are what the schemas give; if not, run `npm run crds`', () => {
  const folder = new URL('../../deploy/crds/', import.meta.url)
  const committed = readdirSync(folder).map((name) => [name, readFileSync(new URL(name, folder), 'utf8')])
  expect(new Map(committed)).toEqual(crdFiles())
})
