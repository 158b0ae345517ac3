# docs/runbook.md says what to do about each alert.
#
# No clock here runs while a meeting waits for a person: naming speakers and reviewing come after
# the transcript and the deletion, and put nothing in a queue. Every gateway reports the whole
# installation, so their figures are joined with max and not added up.
groups:
  - name: lastword
    rules:
      - alert: LastwordDown
        expr: max by (job) (up{job=~"lastword.*"}) == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "No gateway answers scrapes." }

      - alert: LastwordServiceDown
        expr: min by (job, service) (lastword_service_up) == 0
        for: 3m
        labels: { severity: critical }
        annotations: { summary: "A gateway cannot use {{ $labels.service }}." }

      - alert: LastwordDiskFull
        expr: max by (job) (lastword_meetings_waiting{service="disk_space"}) > 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "Work is waiting for disk space." }

      - alert: LastwordWorkWaiting
        expr: max by (job, service) (lastword_meetings_waiting{service!="disk_space"}) > 0
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Work is waiting for {{ $labels.service }}." }

      - alert: LastwordNoConsumer
        expr: max by (job, group) (lastword_consumers) == 0
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "Nothing is running as {{ $labels.group }}." }

      - alert: LastwordStreamStalled
        expr: max by (job) (avg_over_time(lastword_stream_stalled[5m])) > 0.25
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "The stream processor is stalled, or keeps restarting." }

      - alert: LastwordQueueStuck
        expr: |-
          max by (job, queue) (lastword_queue_lag) > 0
          and max by (job, queue) (increase(lastword_queue_taken_total[5m])) == 0
        for: 30m
        labels: { severity: warning }
        annotations: { summary: "Nothing has been taken from {{ $labels.queue }} for half an hour." }

      - alert: LastwordSlowTranscripts
        expr: |-
          histogram_quantile(0.5, max by (job, le) (
            increase(lastword_end_to_transcript_seconds_bucket{source="recording"}[30m]))) > 300
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Most recordings wait over 5 min after End for their transcript." }

      - alert: LastwordAudioHeld
        expr: max by (job) (lastword_oldest_audio_seconds) > 3600
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "Audio is still held an hour after its meeting ended." }

      - alert: LastwordStrayAudio
        expr: max by (job, kind) (lastword_stray_meetings) > 0
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "The sweep has to leave {{ $labels.kind }} audio." }

      - alert: LastwordSweepLate
        expr: max by (job) (lastword_sweep_age_seconds) > 1800
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "No sweep has finished for half an hour." }

      - alert: LastwordAudioNotTranscribed
        expr: max by (job) (increase(lastword_gap_seconds_total{cause="not_transcribed"}[30m])) > 0
        labels: { severity: critical }
        annotations: { summary: "Audio arrived, and was deleted with no transcript." }

      - alert: LastwordDeadLetters
        expr: max by (job) (increase(lastword_dead_letters_total[30m])) > 0
        labels: { severity: warning }
        annotations: { summary: "A job ran out of attempts, or a message was rejected." }

      - alert: LastwordWorkersDying
        expr: max by (job) (increase(lastword_reclaims_total[30m])) > 5
        labels: { severity: warning }
        annotations: { summary: "Workers keep going silent in the middle of jobs." }

      - alert: LastwordJobsFailing
        expr: max by (job) (increase(lastword_retries_total[30m])) > 10
        labels: { severity: warning }
        annotations: { summary: "Jobs keep raising errors." }

      - alert: LastwordOverloaded
        expr: sum by (job, kind) (rate(lastword_overload_refusals_total[2m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Gateways keep having no room for a {{ $labels.kind }}." }
