graphynx: 1
flows:
  customers:
    - read: customers.csv
  revenue:
    - read: {path: orders.csv, types: {qty: i32}, rejects: out/rejects.csv}
    - derive:
        customer: lower(trim(customer))
    - join: {with: customers, key: customer, how: left}
    - aggregate:
        by: [country]
        values: {orders: count(*), revenue: sum(qty * price)}
    - sort: [revenue desc]
    - write: out/revenue.csv
