self-hosted-runner:
  # GitHub's preview image, which actionlint does not know yet.
  labels: [xcode-27]
