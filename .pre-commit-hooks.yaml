- id: copydesk-check
  name: copydesk check
  description: Holds each sentence of a Markdown post against what it cites and the given sources.
  entry: copydesk check
  language: python
  types_or: [markdown, mdx]
  require_serial: true
