import { execFile } from 'node:child_process'
import { promisify } from 'node:util'

const quote = (word: unknown) => `'${String(word).replaceAll("'", `'\\''`)}'`

/** One line of shell, in which each value is a single word, and a list is a word for each element. */
export function sh(text: TemplateStringsArray, ...values: unknown[]): string {
  return String.raw(text, ...values.map((value) => [value].flat().map(quote).join(' ')))
}

export const script = (lines: string[]) => ['set -e', ...lines].join('\n')

export async function runScript(lines: string[]): Promise<void> {
  await promisify(execFile)('sh', ['-c', script(lines)])
}
