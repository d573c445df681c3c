tokens:
  test-token: {login: owner@team.example}
google:
  users:
    - {email: owner@team.example, name: Owner}
