# Tells clgrade.yml that a pull request has changed. GitHub looks for this file on the branch that
# the pull request is opened against, so every task branch needs a copy. Students can edit it, which
# is why nothing that it does is trusted.
name: clgrade request

on:
  pull_request:

permissions: {}

jobs:
  request:
    runs-on: ubuntu-24.04
    steps:
      - run: echo "clgrade will post its review on the pull request."
