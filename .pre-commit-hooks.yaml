- id: kernos-gitops-check
  name: kernos-gitops check
  description: Finds errors and likely mistakes in policies, corpora, the directory and the settings.
  language: python
  entry: kernos-gitops check
  # A change to one file can break another, such as a role that a policy names, so all are checked.
  pass_filenames: false
  files: (?i)(\.policy|\.constraints\.(ya?ml|json)|\.guarantees\.\w+|(^|/)directory\.json|\.jsonl(\.gz)?|(^|/)corpora/.*|^\.github/kernos\.\w+)$
