from uiwire import expect

def sign_in(phone, password):
    phone.locator("label=Email").fill("ada@example.com")
    phone.locator("role=password").fill(password)
    phone.locator("text=Sign in").tap()

def test_login(phone):
    sign_in(phone, "correct horse")
    expect(phone.locator("text=Allow")).to_be_visible()

def test_wrong_password(phone):
    sign_in(phone, "wrong horse")
    expect(phone.locator("text=Wrong email or password")).to_be_visible()

def test_permission_prompt(phone):
    sign_in(phone, "correct horse")
    phone.locator("text=Allow").tap()
    expect(phone.locator("text=Welcome")).to_be_visible()

def test_toggle(phone):
    phone.locator("text=Remember me").check()
    expect(phone.locator("text=Remember me")).to_be_checked()

def test_scroll(phone):
    phone.open_url("demo://settings")
    phone.locator("text=Night light").scroll_into_view()
    expect(phone.locator("text=Night light")).to_be_visible()

def test_fails_on_purpose(phone):
    expect(phone.locator("text=Welcome")).to_be_visible(timeout=1)
