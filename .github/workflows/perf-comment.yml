# Posts the report of perf-gate.yml, for forks too. This can write, so it runs only the default
# branch's code, and treats the pull request's report as text. See docs/ci.md.
name: perf comment

on:
  workflow_run:
    workflows: [perf gate]
    types: [completed]

permissions:
  actions: read
  contents: read
  pull-requests: write

# Two at once could each find no comment, and each make one.
concurrency:
  group: perf-comment-${{ github.event.workflow_run.head_repository.full_name }}-${{ github.event.workflow_run.head_branch }}

jobs:
  comment:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      contains(fromJSON('["success", "failure", "timed_out"]'), github.event.workflow_run.conclusion)
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          sparse-checkout: tools/github
          persist-credentials: false

      # With no report, the comment says so in place of an earlier verdict.
      - uses: actions/download-artifact@v5
        continue-on-error: true
        with:
          name: kernelgate-report
          path: ${{ runner.temp }}/kernelgate
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}

      - name: Comment
        env:
          GITHUB_TOKEN: ${{ github.token }}
          HEAD: ${{ github.event.workflow_run.head_repository.owner.login }}:${{ github.event.workflow_run.head_branch }}
          COMMIT: ${{ github.event.workflow_run.head_sha }}
          RUN_URL: ${{ github.event.workflow_run.html_url }}
        run: >-
          tools/github/comment.py "$RUNNER_TEMP/kernelgate/report.md"
          --api-url "$GITHUB_API_URL" --repository "$GITHUB_REPOSITORY"
          --head "$HEAD" --commit "$COMMIT" --run-url "$RUN_URL"
