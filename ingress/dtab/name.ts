export const DTAB_NAME = /^\w[\w.:@+-]*(?:\/\w[\w.:@+-]*)*$/
export const LONGEST_DTAB_NAME = 253
