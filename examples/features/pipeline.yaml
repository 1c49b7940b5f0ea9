# Features for a model of arrival delays. README.md has the commands.
graphynx: 1

params:
  input: ../flights/flights.csv.zst
  from: 2013-01-01
  until: 2013-07-01
  out: out

flows:
  planes:
    - read: ../flights/planes.csv.zst
    - select: [tailnum, year as built, seats]

  features:
    - read:
        path: ${input}
        types: {dep_delay: i32, distance: i32}
        rejects: ${out}/rejects.csv
    - derive:
        carrier: upper(trim(carrier))
        departure: time_hour + interval (minute) minute
    - filter: dep_delay is not null and tailnum <> 'NA'
    - expect:
        rows: {has_distance: distance > 0}
        max_rejected: 0.01
    # Only earlier flights count, so a row's own delay cannot leak into it.
    - window:
        by: [tailnum]
        order: [departure]
        span: 30 days
        current: false
        values:
          plane_delay: avg(dep_delay)
          plane_flights: count(*)
    # After the window, so that the first days of a period still have their history.
    - filter: make_date(year, month, day) >= '${from}' and make_date(year, month, day) < '${until}'
    - join: {with: planes, key: tailnum, how: left, validate: many_to_one}
    - derive:
        age: year - built
        log_distance: ln(distance)
    - impute: {columns: [plane_delay, age, seats], with: median}
    - standardize: {columns: [plane_delay, age, seats, log_distance], name: "z_{}"}
    - buckets: {columns: [sched_dep_time], count: 6, name: part_of_day}
    - one_hot: {columns: [origin, carrier], min_count: 1000, name: "is_{}"}
    - codes: {columns: [dest], max_size: 50, name: dest_code}
    - tensor:
        name: x
        values: [columns('^z_'), part_of_day, dest_code, columns('^is_')]
    - select: [departure, tailnum, plane_flights, plane_delay, x, arr_delay > 15 as late]
    - write: ${out}/features.parquet
