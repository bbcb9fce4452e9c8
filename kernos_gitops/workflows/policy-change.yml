# Does nothing but finish, which starts policy-review-public.yml from the default branch. That run's token
# can write even when the pull request comes from a fork.
name: Policy change
on:
  pull_request:
    types: [opened, synchronize, reopened, edited, closed, stacked]
  pull_request_review:
permissions: {}
jobs:
  signal:
    runs-on: ubuntu-latest
    steps:
      - run: "true"
