# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: Waiting for a person, a slow upload and a queue that moves raise nothing
    interval: 1m
    input_series:
      - { series: 'up{job="lastword"}', values: 1x180 }
      - { series: 'lastword_meetings{state="awaiting_speakers"}', values: 3x180 }
      - { series: 'lastword_meetings{state="awaiting_review"}', values: 0+1x180 }
      - { series: 'lastword_meetings{state="paused"}', values: 1x180 }
      - { series: lastword_oldest_audio_seconds, values: 0+60x30 0x149 }
      - { series: 'lastword_queue_lag{queue="upload-transcribe"}', values: 8x180 }
      - { series: 'lastword_queue_taken_total{queue="upload-transcribe"}', values: 0+1x180 }
      - { series: 'lastword_queue_lag{queue="minutes-generate"}', values: 0x180 }
      - { series: 'lastword_queue_taken_total{queue="minutes-generate"}', values: 5x180 }
      - { series: 'lastword_end_to_transcript_seconds_bucket{source="upload", le="600.0"}', values: 0x180 }
      - { series: 'lastword_end_to_transcript_seconds_bucket{source="upload", le="+Inf"}', values: 0+1x180 }
      - { series: lastword_dead_letters_total, values: 4x180 }
    promql_expr_test:
      - { expr: 'count_over_time(ALERTS{alertstate="firing"}[3h])', eval_time: 3h, exp_samples: [] }

  - name: Each fault raises its alert
    interval: 1m
    input_series:
      - { series: 'up{job="lastword"}', values: 0x60 }
      - { series: 'lastword_service_up{service="kafka"}', values: 0x60 }
      - { series: 'lastword_meetings_waiting{service="disk_space"}', values: 1x60 }
      - { series: 'lastword_meetings_waiting{service="recogniser"}', values: 1x60 }
      - { series: 'lastword_consumers{group="lastword-minutes"}', values: 0x60 }
      - { series: lastword_stream_stalled, values: 0x50 1 0 1 0 1 0 1 0 1 0 }
      - { series: 'lastword_queue_lag{queue="diarize"}', values: 1x60 }
      - { series: 'lastword_queue_taken_total{queue="diarize"}', values: 7x60 }
      - { series: 'lastword_end_to_transcript_seconds_bucket{source="recording", le="600.0"}', values: 0x60 }
      - { series: 'lastword_end_to_transcript_seconds_bucket{source="recording", le="+Inf"}', values: 0+1x60 }
      - { series: lastword_oldest_audio_seconds, values: 600+60x60 }
      - { series: 'lastword_stray_meetings{kind="unknown"}', values: 1x60 }
      - { series: lastword_sweep_age_seconds, values: 0+60x60 }
      - { series: 'lastword_gap_seconds_total{cause="not_transcribed"}', values: 0x50 60x9 }
      - { series: lastword_dead_letters_total, values: 0x50 1x9 }
      - { series: lastword_reclaims_total, values: 0+1x60 }
      - { series: lastword_retries_total, values: 0+1x60 }
      - { series: 'lastword_overload_refusals_total{kind="chunk"}', values: 0+9x60 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - { labels: '{alertname="LastwordDown"}', value: 1 }
          - { labels: '{alertname="LastwordServiceDown"}', value: 1 }
          - { labels: '{alertname="LastwordDiskFull"}', value: 1 }
          - { labels: '{alertname="LastwordWorkWaiting"}', value: 1 }
          - { labels: '{alertname="LastwordNoConsumer"}', value: 1 }
          - { labels: '{alertname="LastwordStreamStalled"}', value: 1 }
          - { labels: '{alertname="LastwordQueueStuck"}', value: 1 }
          - { labels: '{alertname="LastwordSlowTranscripts"}', value: 1 }
          - { labels: '{alertname="LastwordAudioHeld"}', value: 1 }
          - { labels: '{alertname="LastwordStrayAudio"}', value: 1 }
          - { labels: '{alertname="LastwordSweepLate"}', value: 1 }
          - { labels: '{alertname="LastwordAudioNotTranscribed"}', value: 1 }
          - { labels: '{alertname="LastwordDeadLetters"}', value: 1 }
          - { labels: '{alertname="LastwordWorkersDying"}', value: 1 }
          - { labels: '{alertname="LastwordJobsFailing"}', value: 1 }
          - { labels: '{alertname="LastwordOverloaded"}', value: 1 }
